#!/usr/bin/env bash
# Runs a two-point smoke sweep on a real one-node SLURM, and checks it against a local run.
# The daemons live in a network namespace of their own, which has only loopback.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [ "${1:-}" != --inside ]; then
  if [ "$(id -u)" != 0 ] || ! command -v apt-get > /dev/null; then
    echo "make test-slurm needs root on Debian or Ubuntu: it installs and starts SLURM." >&2
    exit 1
  fi
  if ! { command -v slurmctld && command -v slurmd && command -v munged && command -v ip; } > /dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurm-wlm munge iproute2
  fi
  exec unshare --net bash "$0" --inside
fi

work=$(mktemp -d)
daemons=()
finish() {
  status=$?
  scancel --user root 2> /dev/null || true
  kill "${daemons[@]}" 2> /dev/null || true
  wait
  if [ "$status" = 0 ]; then rm -rf "$work"; else echo "Failed; the logs are in $work" >&2; fi
}
trap finish EXIT
chmod 755 "$work"
mkdir "$work"/{bin,state,spool,cluster,local}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo fails while 127.0.0.1 is the only address

host=$(hostname -s)
export SLURM_CONF=$work/slurm.conf
cat > "$SLURM_CONF" << CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MinJobAge=3600
SchedulerParameters=batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=$host Default=YES State=UP
CONF

# Snakemake drops SLURM_CONF before it calls srun inside a job.
printf '#!/bin/sh\nSLURM_CONF="%s" exec "%s" "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$work/bin/srun"
chmod +x "$work/bin/srun"
export PATH=$work/bin:$root/.venv/bin:$PATH

await() {
  for _ in $(seq 60); do
    if eval "$1"; then return; fi
    sleep 0.5
  done
  echo "Gave up waiting for: $1" >&2
  exit 1
}
mungekey --create --keyfile "$work/munge.key"
munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munged.pid" --seed-file "$work/munge.seed" &> "$work/munged.log" &
daemons+=($!)
await '[ -S "$work/munge.socket" ]'
slurmctld -D &> "$work/slurmctld.log" &
daemons+=($!)
slurmd -D &> "$work/slurmd.log" &
daemons+=($!)
await '[ "$(sinfo --noheader --format %T 2> /dev/null)" = idle ]'

sweep='scale=smoke metric.band=0.1,0.2 approximations.episodes=${point_maze.rollouts}'
sweep+=' ddm.run=[lake_8x8]' # a TD3 job asks for more memory than this node has
tvs-pipeline all ddm study --directory "$work/cluster" --profile slurm \
  --slurm-init-seconds-before-status-checks 3 \
  --seconds-between-status-checks 3 --config hydra="$sweep"
completed=$(squeue --noheader --states COMPLETED | wc -l)
echo "SLURM completed $completed jobs."
[ "$completed" -gt 0 ]
snakemake all ddm study --snakefile "$root/Snakefile" --directory "$work/local" --cores all \
  --quiet all --config hydra="$sweep"
python "$root/tests/workflow/same_numbers.py" "$work/cluster" "$work/local"
