"""What the networks share: their weights, their graphs and the runtime that runs those."""
