"""Each module here that has a `router` is served. Make it with `tickwork.api.routing.new_router`."""
