#!/bin/bash
# A scaling study:  sbatch slurm/scale.sbatch orders.h5 --min-support 0.1% --ranks 1,2,4,8 -o study
# pmine starts each run as a step of this job, so ask for as many tasks as the largest needs.
#SBATCH --job-name=pmine-scale
#SBATCH --nodes=2
#SBATCH --ntasks=8
#SBATCH --exclusive
#SBATCH --time=02:00:00

exec pmine scale "$@"
