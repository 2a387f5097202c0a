# Submits job arrays and returns. The GPU queue is used if it has a partition, or with device=cuda.
name: slurm
account: null
max_requeues: 100  # of a job that reaches its time limit
cpu:
  partition: null
  max_jobs: 50
  cores: 8
  memory_gb: 16
  minutes: 240
  sbatch: {}  # further options, as in +launcher.cpu.sbatch.qos=long
gpu:
  partition: null
  max_jobs: 8
  gpus: 1
  cores: 4
  memory_gb: 32
  minutes: 240
  sbatch: {}
