"""Every node records the alerts that it causes. Those that fire schedules also look out for more, and send them."""

from tickwork.engine.alerts.heartbeat import Heartbeat
from tickwork.engine.alerts.lookout import Lookout
from tickwork.engine.alerts.senders import ChatSender, MailSender
from tickwork.engine.alerts.watcher import AlertWatcher
from tickwork.engine.options import NodeOptions, Service
from tickwork.network.mail import mail_server
from tickwork.operations.installation import Installation


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    settings, database = installation.settings, installation.database
    # On a worker too, so that a malformed setting shows at start rather than in an email step.
    server = mail_server(settings)
    services: list[Service] = []
    if options.fires_schedules:
        services += [
            Lookout(database, settings.keep_runs),
            MailSender(database, settings, server),
            ChatSender(database, settings, options.connections_of),
        ]
        if settings.heartbeat_url is not None:
            services.append(Heartbeat(database, settings.heartbeat_url.get_secret_value()))
    return options.adding(watchers=[AlertWatcher()], services=services)
