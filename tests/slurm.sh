#!/bin/bash
# Runs a sweep as a job array on a real Slurm, and compares the merged result with a local one.
#
# Usage: tests/slurm.sh PROGRAM
#
# It needs root on Debian or Ubuntu, and installs Slurm if it is missing, so use a container or a throwaway machine.
# The daemons get their own key, configuration and ports, listen on loopback only, and are stopped at the end.
set -euo pipefail

program=$(realpath "${1:?usage: tests/slurm.sh PROGRAM}")

# Slurm listens on whatever address the machine's name has.
if getent ahosts "$(hostname)" | grep -qvE '^(127\.|::1 )'; then
    echo "$(hostname) must resolve to a loopback address only" >&2
    exit 2
fi
if ! command -v slurmctld slurmd sbatch munged | wc -l | grep -qx 4; then
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge
fi

work=$(mktemp -d)
daemons=()
finish() {
    if ((${#daemons[@]})); then kill "${daemons[@]}" 2>/dev/null || true; fi
    wait
    rm -rf "$work"
}
trap finish EXIT
chmod 755 "$work"
cd "$work"
mkdir state spool

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<CONFIGURATION
ClusterName=surgelab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=localhost Default=YES State=UP
CONFIGURATION

start() {
    "$@" >"$1.log" 2>&1 &
    daemons+=($!)
}
wait_until() {
    for _ in $(seq 100); do
        if "$@"; then return; fi
        sleep 0.3
    done
    tail -n 20 ./*.log >&2
    return 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }

(umask 077 && head -c 128 /dev/urandom >munge.key)
start munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --seed-file="$work/munge.seed"
wait_until test -S munge.socket
start slurmctld -D
start slurmd -D -N localhost
wait_until node_is_idle
if ss --no-header --listening --tcp --numeric 'sport = 26817 or sport = 26818' | grep -v ' 127\.[0-9.]*:268'; then
    echo "Slurm is listening beyond loopback" >&2
    exit 2
fi

# The folder's name would break a script that did not quote it.
folder="the cluster's \$results"
sweep=("$program" sweep retry-storm --vary rate=40..100:5 --vary "queue=10,100,1000" --replications 2)
"${sweep[@]}" --out local >/dev/null
"${sweep[@]}" --out "$folder" --slurm 4 >/dev/null
sbatch --wait "$folder/job.sh"
"$program" merge "$folder" --out "$folder" >/dev/null

for file in result.json metrics.csv report.html; do
    cmp "local/$file" "$folder/$file"
done
echo "The merged result of 4 Slurm jobs equals the local one."
