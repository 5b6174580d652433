"""Recording plans: weekly hours in which recorders record their channels, kept by the task `video-project`."""
