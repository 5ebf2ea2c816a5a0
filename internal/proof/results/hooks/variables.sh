# Has Python, Node and PHP load their hooks. Wrappers read it again, since a command may set these variables anew.
case ${PYTHONPATH-} in
*"$RALPH_RESULTS_HOOKS"*) ;;
*) export PYTHONPATH="$RALPH_RESULTS_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case ${NODE_OPTIONS-} in
*"$RALPH_RESULTS_HOOKS"*) ;;
*) export NODE_OPTIONS="--require \"$RALPH_RESULTS_HOOKS/node/preload.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
# An empty entry stands for PHP's own folder.
case ${PHP_INI_SCAN_DIR-} in
*"$RALPH_RESULTS_HOOKS"*) ;;
*) export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR-}:$RALPH_RESULTS_HOOKS/php" ;;
esac
