"""The stored tables: storage, ledger, contracts, checks and catalogue."""
