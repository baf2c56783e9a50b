# One round of every command. tour.go gives N, the round's number, and the addresses of the stand-ins.
# `maia` and `opening` are timed, one to a line, and named by their words up to the first quote. `prepare` is not timed.
set -euo pipefail
shopt -s inherit_errexit

# Says that it is ready, waits for its turn, and reports how long a command took.
timed() {
	echo ready >&4
	read -r -u 3
	local began=${EPOCHREALTIME/./}
	"$@"
	echo "${BASH_LINENO[1]} $((${EPOCHREALTIME/./} - began))" >&4
}
prepare() { command maia "$@" 3<&- 4>&-; }
maia() { timed prepare "$@"; }
# opening maia …: a command that runs until it is ended, to its first line.
opening() {
	timed first_line "$@"
	kill "$running"
	wait "$running" || true
}
first_line() {
	exec 5< <(exec "$@" 3<&- 4>&-)
	running=$!
	read -r -t 600 -u 5 || ! kill "$running"
}
field() { grep -oP "\"$1\": ?\"?\\K[^\",}]+" | sed -n 1p; }
S=Job$N

# The slowest run in the first round alone.
if ((N == 0)); then
	cd ..
	maia extension new "gate" --kind gate --sdk "$MODULE"
	sed -i 's/"operations": \[/&"state.get"/' gate/extension.jsonc
	maia extension pack "gate" --output first.maia --json >first.json
	sed -i 's/"version": "[^"]*"/"version": "9.0.0"/' gate/extension.jsonc
	prepare extension pack gate --output second.maia --json >second.json
	maia extension test "first.maia" --input gate/event.json
	opening maia extension dev "gate" --json
	cd shop
	maia node install "box" --yes
	prepare node remove box # while it is registered, other commands ask it too
	maia journal verify
	maia backup create "--output=../backup"
	prepare node stop
	maia backup restore ../backup --yes
	prepare node start
	prepare run --title Elder 'Work ;; say Done'
	echo "$GITHUB_TOKEN" | prepare extension configure github --yes --secret token --set "url=$GITHUB" --set 'repositories=["acme/shop"]'
	echo "$KEY" | prepare connection add codex --executor codex --gateway "$MODEL" --key-stdin --model gpt-5.5
	prepare connection update bench --default
fi

maia version
maia completion bash
maia setup --yes
maia status
maia doctor
maia queue
maia usage
maia call session.list '{}'
maia dashboard --plain
opening maia monitor --no-open
opening maia event watch --from 1
maia mcp <<<'{"jsonrpc":"2.0","id":1,"method":"ping"}'

maia session list
maia session list --attention
maia session list --state archived
maia session list --state running
maia session list --project shop
maia session list --search Task
maia session list --search nowhere
maia session list --search nowhere --state archived
maia session list --search Task --state archived
maia session list --search z
maia session list --search zq --state archived
maia session list --search k --state archived
maia session list --label kind=none
maia session list --parent Elder
maia session show maia/elder
maia session peers --project shop

maia run --title "$S" ";; run echo one > first$N.txt"
maia session send "$S" ";; run echo two >> first$N.txt"
maia session show "$S"
maia session log "$S"
maia session attach "$S"
maia session turns "$S"
maia session wait "$S"
maia session await "$S"
maia session diff "$S"
maia session changes "$S"
maia session patch "$S"
maia session path "$S"
maia session shell "$S" -- true
maia session rename "$S" "$S"
maia session label "$S" kind=bug
maia session review "$S"
maia session revert "$S" --turn 2 --yes
git commit -q --allow-empty -m Meanwhile
maia session update "$S"
maia session pr "$S" --yes
maia lease take database --session "$S"
maia lease list
maia lease release database --session "$S"

for decision in answer approve deny; do
	prepare session send "$S" --detach ";; $([ $decision = answer ] && echo ask || echo escalate) May I?"
	prepare session wait "$S" --attention
	approval=$(maia approval list --json | field id)
	maia approval show "$approval"
	case $decision in
	answer) maia approval answer "$approval" Yes ;;
	approve) maia approval approve "$approval" --yes ;;
	deny) maia approval deny "$approval" ;;
	esac
	prepare session wait "$S"
done

letter=$(maia message send "$S" ';; crash' --json | field id)
prepare session wait "$S" || (($? == 76))
maia message inbox "$S"
maia message retry "$letter"
prepare session wait "$S" || (($? == 76))
maia message ack "$letter"

prepare session send "$S" --detach ';; ask Still there?'
prepare session wait "$S" --attention
prepare session send "$S" --detach Queued
maia session cancel "$S"
maia session interrupt "$S"
prepare session wait "$S" || (($? == 70))
maia session stop "$S"
maia session resume "$S" ';; say Back'
maia goal set "$S" ';; say Done' --check true
prepare goal set "$S" ';; stall' --check true --detach
maia goal pause "$S"
prepare session stop "$S"
prepare session resume "$S" ';; say Back'
maia session merge "$S" --yes
maia session archive "$S" --yes
maia session purge "$S" --yes

maia session create --title "Reader$N" --read-only
maia session writable "Reader$N"
child=$(maia session start --sessions '[{"prompt":";; say Done"}]' --json | grep -oP 'session_\w+')
prepare session wait "$child"
maia session shelve "$child" --yes

maia executor approve codex --yes
maia executor list
env -i "HOME=$HOME" "PATH=$PATH" "KEY=$KEY" codex exec -m gpt-5.5 -c check_for_update_on_startup=false -c analytics.enabled=false \
	-c features.plugins=false -c features.apps=false -c model_provider=mine \
	-c "model_providers.mine={name='mine',base_url='$MODEL/v1',wire_api='responses',env_key='KEY'}" 'Outside ;; say Noted' </dev/null 3<&- 4>&-
thread=$(maia session discover --json | field thread)
maia session adopt "$thread" --connection codex --yes

run=$(maia ledger start --tasks '[{"name":"ask","person":true,"prompt":"Go on?"}]' --json | field run)
prepare ledger wait "$run" || (($? == 75))
maia ledger questions
maia ledger cancel "$run"
maia ledger retry "$run"
prepare ledger wait "$run" || (($? == 75))
maia ledger answer "$run" Yes
maia ledger wait "$run"
maia ledger show "$run"
maia ledger list

maia routine next --cron @daily
maia routine create "leap$N" --cron '0 0 29 2 *' --yes -- ';; say Fired'
maia routine run "leap$N"
tick=$(maia routine fires "leap$N" --json | field tick)
maia routine await "$tick"
maia routine pause "leap$N"
maia routine resume "leap$N"
maia routine disable "leap$N"
maia routine revise "leap$N" --cron '0 1 29 2 *' --yes
maia routine show "leap$N"
maia routine list
prepare session send Elder ';; call routine.propose {"name":"no","cron":"@yearly","prompt":"Look"} ;; call routine.propose {"name":"yes'"$N"'","cron":"0 0 29 2 *","prompt":"Look"}'
maia routine reject no
maia routine admit --yes

maia agent create "fixer$N" --yes
maia agent revise "fixer$N" --instructions 'Be strict.' --yes
maia agent show "fixer$N"
maia agent list
maia tool grant github --agent "fixer$N" --on acme/shop --yes
maia tool list github
maia tool run github read_issue '{"repository":"acme/shop","number":1}' --yes
maia tool forbid github workflows --when 'any(paths, # startsWith ".github/")'
maia tool permit github workflows --yes
maia tool revoke github --agent "fixer$N"
maia peer add acme --agent "fixer$N" --yes
maia peer list
maia peer remove acme --yes
maia agent disable "fixer$N"

maia extension admit ../first.maia --digest "$(field digest <../first.json)" --yes
prepare extension admit ../second.maia --digest "$(field digest <../second.json)" --yes
maia extension rollback gate --yes
maia extension evaluate gate --event '{"type":"issue.opened","data":{}}'
maia extension configure github --poll-seconds "$((600 + N))" --yes
maia extension poll github
maia extension revoke gate state.get
maia extension disable gate
maia extension enable gate --yes
maia extension show gate
maia extension logs gate
maia extension list
maia extension remove gate --yes

maia source add "ci$N" --type build.failed --yes
maia event ingest --source "ci$N" --type build.failed --id 1 '{}'
maia source update "ci$N" --per-minute 60
maia source rotate "ci$N" --yes
maia source events "ci$N"
maia source show "ci$N"
maia source list
maia source remove "ci$N" --yes
maia event list
maia event list --subject Elder
maia receipt list
maia receipt list --subject Elder
maia receipt show 42

maia budget set --project shop --per day --max-turns 1000000 --yes
maia budget list
maia budget remove --project shop --per day --yes
maia hold add --project shop
maia hold list
maia hold release --project shop
printf '\x89PNG\r\n\x1a\n%s' "$N" >../image.png
maia blob put ../image.png

maia workspace create "clients$N"
maia workspace list
maia connection add "spare$N" --executor scripted
maia connection update "spare$N" --slots 2
maia connection grant "spare$N" --workspace "clients$N" --yes
maia connection pool "spare$N" --workspace "clients$N" --yes
maia connection revoke "spare$N" --workspace "clients$N"
maia connection resume "spare$N"
maia connection show bench
maia connection list
maia connection remove "spare$N" --yes
maia workspace remove "clients$N" --yes

git clone -q . "../other$N"
maia project add "../other$N"
maia session list --search Task --state archived --project "other$N"
maia project init "other$N" --yes
maia project admit "other$N" --yes
mv "../other$N" "../moved$N"
maia project relocate "other$N" "../moved$N" --yes
maia project drain "other$N" --yes
maia project restore "other$N"
maia project archive "other$N" --yes
maia project guard --max-children 8 --yes
echo "{\"projects\": [{\"path\": \"$PWD\"}]}" >../projects.jsonc
maia project sync ../projects.jsonc --yes
maia project show
maia project list

maia node register box --program "$(type -P maia)"
maia node list
maia node remove box
maia node bridge </dev/null
maia node status
maia node resources
maia node metrics
maia node queue
maia node usage
maia node disk
maia gc
maia node collect --yes
maia node restart
maia node upgrade "$(type -P maia)"
maia node stop
maia node start
