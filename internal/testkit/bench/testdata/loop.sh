# The least that a loop can do: each PHASE:TASK argument is one call of the agent, and a check is followed by a commit.
set -e
for call; do
	echo "$call" | RALPH_PHASE=${call%:*} JIRA_KEY=${call#*:} claude -p >/dev/null
	case $call in check:*)
		git add --all
		git commit --quiet --message "$call"
		;;
	esac
done
