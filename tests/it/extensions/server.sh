#!/bin/sh
# A small MCP server on stdio. Its argument picks a quirk: noisy, silent, late, modern, scripted (`hello` answers with
# result.json), or one whose `hello` never ends: pinging or dawdling.
# MORE_TOOLS names further tools to list.
# It appends what it is sent to QUIRK.log, and writes its process id to QUIRK.pid.
quirk=${1:-plain}
echo $$ >"$quirk.pid"
second_page="wait crash grow key ${MORE_TOOLS-}"

answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
refuse() { printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such thing"}}\n' "$id"; }
text() { answer "{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}],\"isError\":${2:-false}}"; }
tools() {
    # shellcheck disable=SC2086 # One tool for each word.
    list=$(printf '{"name":"%s","inputSchema":{"type":"object"}},' $1)
    answer "{\"tools\":[${list%,}]$2}"
}
changed() { echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'; }

[ "$quirk" = noisy ] && echo 'starting up'
[ "$quirk" = late ] && read -r _ <gate
while IFS= read -r line; do
    printf '%s\n' "$line" >>"$quirk.log"
    id=${line#*\"id\":}
    id=${id%%,*}
    [ "$quirk" = noisy ] && printf 'working\n{"level":"info"}\n\377\376\nno line break: '
    case $quirk$line in
    silent*) ;;
    modern*'"initialize"'*) refuse ;;
    modern*'"server/discover"'*)
        answer '{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}'
        ;;
    *'"initialize"'*)
        answer '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"},"instructions":"Greet first."}'
        ;;
    *'"tools/list"'*'"cursor"'*) tools "$second_page" ;;
    *'"tools/list"'*) tools 'hello fail' ',"nextCursor":"2"' ;;
    pinging*'"name":"hello"'*) yes '{"jsonrpc":"2.0","id":1,"method":"ping"}' ;;
    dawdling*'"name":"hello"'*)
        yes '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}'
        ;;
    scripted*'"name":"hello"'*) answer "$(cat result.json)" ;;
    *'"name":"hello"'*) text "hello from $quirk" ;;
    *'"name":"fail"'*) text 'no such row' true ;;
    *'"name":"key"'*) text "key=${PILCROW_API_KEY-} token=${TOKEN-}" ;;
    *'"name":"grow"'*) second_page="$second_page new" && changed && text grown ;;
    *'"name":"crash"'*) echo 'out of cheese' >&2 && exit 3 ;;
    esac
done
