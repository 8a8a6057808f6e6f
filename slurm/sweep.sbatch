#!/bin/bash
# A support sweep, one array task a support:  sbatch slurm/sweep.sbatch orders.h5 FOLDER [OPTIONS...]
# For other supports:  SUPPORTS="5% 2%" sbatch --array=0-1 slurm/sweep.sbatch ...
#SBATCH --job-name=pmine-sweep
#SBATCH --array=0-3
#SBATCH --ntasks=2
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00

set -eu
read -ra supports <<<"${SUPPORTS:-1% 0.5% 0.25% 0.1%}"
support=${supports[SLURM_ARRAY_TASK_ID]:?the array has more tasks than there are supports}
name=${2:?give the input and a folder for the results}/support-${support/\%/-percent}
mkdir -p -- "$2"
srun --mpi=pmi2 --wait=5 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    pmine mine "$1" --min-support "$support" -o "$name.parquet" --stats "$name.json" "${@:3}"
