"""What a person can do, with its checks and permissions, written once for every interface."""
