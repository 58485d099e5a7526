# shellcheck shell=bash
# cluster: 40,40,40

test_the_demo_compares_three_policies() {
    needs_quotas
    needs_migration
    PVMLB_DEMO_SECONDS=8 "$PARTS/demo" --inside >output
    equal "$(awk '/^(static|cjd|cjd-hlp) +[0-9]+ +[0-9.]+ +[0-9.]+$/ { print $2 }' output | uniq -c | awk '{ print $1 }')" 3
    matches "$(sed -n '/^cjd-hlp$/,$p' output)" 'moved t[0-9a-f]+ from node2'
    equal "$(sed '/^cjd$/q' output | grep -c moved)" 0
}
