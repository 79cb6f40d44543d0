#!/usr/bin/env bash
# Unpacks Debian's nvidia-smi as FOLDER/nvidia-smi, for the tests: get-nvidia-smi.sh FOLDER
# It is in non-free and depends on the driver, so it is not installed, and apt's own lists stay.
set -euo pipefail
folder=$(realpath -m "$1")
[ ! -x "$folder/nvidia-smi" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial

# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) non-free' 'Label: Debian' |
    sed -n 1p >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" download nvidia-smi

dpkg-deb -x nvidia-smi_*.deb .
install -D usr/lib/nvidia/*/nvidia-smi "$folder/nvidia-smi"
