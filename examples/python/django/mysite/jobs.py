from tickwork import Tickwork
from tickwork.tasks.django import use_django

app = Tickwork("sqlite:///tickwork.db", name="mysite")
use_django(app, settings="mysite.settings")
