# A job that works for $TICKS tenths of a second, and says so in the ledger.

# A file-size limit is meant for the node alone.
ulimit -S -f unlimited

note() { echo "$1|$LABEL|$$|$PPID|${EPOCHREALTIME/,/.}" >>../ledger; }

note begin
if [[ -v TEXT ]]; then printf %s "$TEXT" >"../received/$RUN"; fi
# The work is a grandchild in a group of its own, which ending the shell alone would miss.
set -m
(
  for ((tick = 0; tick < TICKS; tick++)); do
    if [[ -v UNTIL && -e ../$UNTIL ]]; then break; fi
    sleep 0.1
    note alive
  done
) &
wait $! && note end
