#!/bin/sh
# Stands in for `lemni cosim`: with noise, every third seed fails at its 37th packet. A drawn
# scenario has noise if it gives sges.
packets=10000 ber=1 mode=
while [ $# -gt 0 ]; do
  case $1 in
    *.toml) grep -q ^sges "$1" || ber=0 ;;
    --packets | --messages) packets=$2 ;;
    --ber) ber=$2 ;;
    --seed) seed=$2 ;;
    --mode) mode=$2 ;;
  esac
  shift
done
case $mode in
  crash) kill -SEGV $$ ;;
  hang) exec sleep 60 ;;
  refuse) printf 'lemni: no <such> "mode" & \001\377\n' && exit 2 ;;
esac
failures=
if [ $((seed % 3)) = 0 ] && [ "$ber" != 0 ] && [ "$packets" -ge 37 ]; then
  failures="\"ib_x differs at cycle $((seed * packets))\\n  data_o\""
fi
printf '{"packets_sent": %s, "counters": {"sent": %s, "lanes": [1, 0]}, "failures": [%s]}\n' \
  "$packets" "$seed" "$failures"
[ -z "$failures" ]
