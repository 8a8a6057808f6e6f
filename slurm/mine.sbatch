#!/bin/bash
# One job:  sbatch slurm/mine.sbatch orders.h5 --min-support 0.1% -o itemsets.parquet
# With --checkpoint DIR it saves at the warning signal, is requeued, and goes on.
#SBATCH --job-name=pmine
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

srun --mpi=pmi2 --wait=5 --cpus-per-task="$SLURM_CPUS_PER_TASK" pmine "$@"
status=$?
if [ $status = 75 ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
