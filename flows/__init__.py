"""How stages get run: Prefect flows, run workspaces and the `mmpred` command."""
