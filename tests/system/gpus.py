"""Stand-ins for a node's GPUs, and an sshd to reach them by."""

import shlex
import shutil
import subprocess
from pathlib import Path

from ..cluster.processes import listening, program, search_path

MIB = 2**20


def install_nvidia_smi(folder):
    """Returns the environment in which it answers from the folders below this one."""
    (folder / "bin").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("nvidia_smi.sh"), folder / "bin/nvidia-smi")
    return {"GPUSTAT_HOSTS": str(folder), "PATH": f"{folder}/bin:{search_path()}"}


def write_nvidia(folder, gpus=(), apps="", **scripts):
    """`gpus` has each device's "watts, utilisation, MiB used"."""
    folder.mkdir(exist_ok=True)
    (folder / "gpus").write_text(
        "".join(
            f"{i}, GPU-{i}, {readings}, 81920, Disabled, NVIDIA H100\n"
            for i, readings in enumerate(gpus)
        )
    )
    (folder / "apps").write_text(apps)
    for file, text in scripts.items():
        (folder / file).write_text(text + "\n")


def write_amd(folder, gpus, model="0x740f", processes=(), denied=()):
    """A /sys/class. `gpus` are (watts or None, utilisation, MiB used), and `processes` (pid, GPU).

    A device cgroup makes the topology of the `denied` unreadable. Returns the words that run a
    command with this folder in place.
    """
    agents = "kfd/kfd/topology/nodes"
    files = {f"{agents}/0/gpu_id": 0, f"{agents}/0/properties": "drm_render_minor 0"}
    files["drm/card0/device/device"] = "0x2000"  # the server's own VGA
    for i, (watts, busy, used) in enumerate(gpus):
        card = {
            "device": model,
            "unique_id": f"{0xabc0 + i:016x}",
            "gpu_busy_percent": busy,
            "mem_info_vram_used": used * MIB,
            "mem_info_vram_total": 65536 * MIB,
            f"drm/renderD{128 + i}/dev": f"226:{128 + i}",
            f"hwmon/hwmon{i}/power1_average": watts and watts * 10**6,
        }
        files.update({f"drm/card{i + 8}/device/{name}": value for name, value in card.items()})
        if i not in denied:
            files[f"{agents}/{i + 8}/gpu_id"] = 5000 + i
            files[f"{agents}/{i + 8}/properties"] = f"simd_count 416\ndrm_render_minor {128 + i}"
        for pid, _ in processes:
            files[f"kfd/kfd/proc/{pid}/vram_{5000 + i}"] = MIB if (pid, i) in processes else 0
    for name, value in files.items():
        if value is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{value}\n")
    bind = f'mount --bind {folder} /sys/class && exec "$@"'
    return [program("unshare"), "--mount", "sh", "-c", bind, "sh"]


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Hosts:
    """Each host is a loopback address of one sshd."""

    def __init__(self, sandbox, startups="100"):
        self.path, self.port, self.count = sandbox.path, sandbox.port(), 0
        for key in ("host_key", "user_key"):
            subprocess.run(
                ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.path / key], check=True
            )
        install_nvidia_smi(self.path)
        (self.path / "banner").write_text("0, GPU-banner, 1, 1, 1, 1, Disabled, Not a GPU\n")
        (self.path / "login").write_text(
            f"""
cat {self.path}/banner
export GPUSTAT_HOSTS={self.path} PATH={self.path}/bin:/usr/bin:/bin
login={self.path}/$(echo "$SSH_CONNECTION" | cut -d ' ' -f 3)/login
[ ! -e $login ] || . $login
eval "$SSH_ORIGINAL_COMMAND"
"""
        )
        (self.path / "sshd_config").write_text(
            "".join(f"ListenAddress 127.0.0.{n}\n" for n in range(10, 26))
            + f"""
Port {self.port}
HostKey {self.path}/host_key
AuthorizedKeysFile {self.path}/user_key.pub
PidFile none
StrictModes no
UsePAM no
SetEnv HOME={self.path}
MaxStartups {startups}
Banner {self.path}/banner
ForceCommand /bin/sh {self.path}/login
"""
        )
        (self.path / "known_hosts").write_text(f"known {(self.path / 'host_key.pub').read_text()}")
        self.config = self.path / "ssh_config"
        self.config.write_text("")
        self.ssh = f"--host-timeout 50 --ssh 'ssh -F {self.config}'"
        Path("/run/sshd").mkdir(exist_ok=True)
        sandbox.start("sshd", [program("sshd"), "-D", "-e", "-f", str(self.path / "sshd_config")])
        sandbox.wait_for("sshd", lambda: listening(self.port))

    def add(self, name, gpus=(), apps="", options="", **scripts):
        self.count += 1
        folder = self.path / f"127.0.0.{9 + self.count}"
        write_nvidia(folder, gpus, apps, **scripts)
        with self.config.open("a") as config:
            config.write(
                f"Host {name}\n{options}\nHostName {folder.name}\nPort {self.port}\n"
                f"HostKeyAlias known\nIdentityFile {self.path}/user_key\n"
                "KexAlgorithms curve25519-sha256\n"
                f"UserKnownHostsFile {self.path}/known_hosts\n"
            )

    def add_amd(self, name, gpus, **more):
        enter = shlex.join(write_amd(self.path / f"{name}-class", gpus, **more))
        self.add(name, login=f'PATH=/usr/bin:/bin; exec {enter} sh -c "$SSH_ORIGINAL_COMMAND"')
