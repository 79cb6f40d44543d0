# Alert rules for the metrics of "slurm-gpustat status". Name this file under rule_files.
groups:
  - name: slurm-gpustat
    rules:
      - alert: SlurmGpustatStale
        expr: time() - slurm_gpustat_sample_timestamp_seconds{view="summary",by=""} > 600
        labels: {severity: warning}
        annotations:
          summary: The GPU figures of {{ $labels.cluster }} are over ten minutes old

      - alert: SlurmGpustatMissing
        expr: absent(slurm_gpustat_sample_timestamp_seconds{view="summary"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: There are no GPU figures

      # This series is there only where SampleDir is set, and is 0 until the first round.
      - alert: SlurmGpustatSamplesStale
        expr: time() - slurm_gpustat_sample_timestamp_seconds{view="sample"} > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The jobs' GPUs on {{ $labels.cluster }} have not been sampled for ten minutes
          description: Run slurm-gpustat sample in a terminal to see why

      - alert: SlurmGpusDown
        expr: sum by (cluster, type) (slurm_gpustat_cluster_gpus_down{by=""}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} {{ $labels.type }} GPUs of {{ $labels.cluster }} are down or drained"

      # The type "any" is that of jobs which name none. Where the queue is private, jobs may wait.
      - alert: SlurmGpusStranded
        expr: |
          sum by (cluster, type) (slurm_gpustat_cluster_gpus_stranded{by=""}) > 0
            and on (cluster, type) slurm_gpustat_cluster_queue_waiting_jobs{by=""} > 0
          or
          sum by (cluster, type) (slurm_gpustat_cluster_gpus_stranded{by=""}) > 0
            and on (cluster) slurm_gpustat_cluster_queue_waiting_jobs{type="any",by=""} > 0
          or
          sum by (cluster, type) (slurm_gpustat_cluster_gpus_stranded{by=""}) > 0
            unless on (cluster) slurm_gpustat_sample_timestamp_seconds{view="queue"}
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} {{ $labels.type }} GPUs of {{ $labels.cluster }} are stranded while jobs may wait"
          description: slurm-gpustat nodes --who names the jobs that hold their cores or memory
