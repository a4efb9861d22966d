"""Pattern sampling and mining on sets of items. Knows nothing of logs or the warehouse."""
