rule_files: [../../cmake/install/prometheus-alerts.yml]

tests:
  - name: the file stops being written after five minutes
    interval: 1m
    input_series:
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="c",view="summary"}', values: 0+60x5 300x20}
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="c",view="waste"}', values: 0x25}
    alert_rule_test:
      - {eval_time: 15m, alertname: SlurmGpustatStale}
      - eval_time: 16m
        alertname: SlurmGpustatStale
        exp_alerts:
          - exp_labels: {cluster: c, view: summary, severity: warning}
            exp_annotations: {summary: The GPU figures of c are over ten minutes old}
      - {eval_time: 25m, alertname: SlurmGpustatMissing}
      - eval_time: 45m
        alertname: SlurmGpustatMissing
        exp_alerts:
          - exp_labels: {view: summary, severity: warning}
            exp_annotations: {summary: There are no GPU figures}

  - name: sample stops after five minutes
    interval: 1m
    input_series:
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="c",view="sample"}', values: 0+60x5 300x20}
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="d",view="sample"}', values: 0+60x25}
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmGpustatSamplesStale}
      - eval_time: 21m
        alertname: SlurmGpustatSamplesStale
        exp_alerts:
          - exp_labels: {cluster: c, view: sample, severity: warning}
            exp_annotations:
              summary: The jobs' GPUs on c have not been sampled for ten minutes
              description: Run slurm-gpustat sample in a terminal to see why

  - name: a reboot is no outage, and --by-model does not count twice
    interval: 1m
    input_series:
      - {series: 'slurm_gpustat_cluster_gpus_down{cluster="c",type="a100"}', values: 4x40}
      - {series: 'slurm_gpustat_cluster_gpus_down{cluster="c",type="a100",by="model"}', values: 4x40}
      - {series: 'slurm_gpustat_cluster_gpus_down{cluster="c",type="t4"}', values: 0x20 2x20}
    alert_rule_test:
      - eval_time: 35m
        alertname: SlurmGpusDown
        exp_alerts:
          - exp_labels: {cluster: c, type: a100, severity: warning}
            exp_annotations: {summary: 4 a100 GPUs of c are down or drained}

  - name: stranded GPUs matter only where jobs may wait for their type, or for any
    interval: 1m
    input_series:
      - {series: 'slurm_gpustat_cluster_gpus_stranded{cluster="c",type="a100"}', values: 3x70}
      - {series: 'slurm_gpustat_cluster_gpus_stranded{cluster="c",type="t4"}', values: 1x70}
      - {series: 'slurm_gpustat_cluster_gpus_stranded{cluster="d",type="t4"}', values: 2x70}
      - {series: 'slurm_gpustat_cluster_gpus_stranded{cluster="private",type="t4"}', values: 4x70}
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="c",view="queue"}', values: 0+60x70}
      - {series: 'slurm_gpustat_sample_timestamp_seconds{cluster="d",view="queue"}', values: 0+60x70}
      - {series: 'slurm_gpustat_cluster_queue_waiting_jobs{cluster="c",type="a100"}', values: 5x70}
      - {series: 'slurm_gpustat_cluster_queue_waiting_jobs{cluster="c",type="t4"}', values: 0x70}
      - {series: 'slurm_gpustat_cluster_queue_waiting_jobs{cluster="d",type="any"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: SlurmGpusStranded}
      - eval_time: 61m
        alertname: SlurmGpusStranded
        exp_alerts:
          - exp_labels: {cluster: c, type: a100, severity: info}
            exp_annotations:
              summary: 3 a100 GPUs of c are stranded while jobs may wait
              description: &who slurm-gpustat nodes --who names the jobs that hold their cores or memory
          - exp_labels: {cluster: d, type: t4, severity: info}
            exp_annotations:
              summary: 2 t4 GPUs of d are stranded while jobs may wait
              description: *who

          - exp_labels: {cluster: private, type: t4, severity: info}
            exp_annotations:
              summary: 4 t4 GPUs of private are stranded while jobs may wait
              description: *who
