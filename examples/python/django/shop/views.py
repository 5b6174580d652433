from django.db import transaction
from django.http import JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST
from mysite.jobs import app

from shop.models import Order
from shop.tasks import confirm_order


@require_POST
@transaction.atomic
def place_order(request):
    order = Order.objects.create()
    # After the commit, or the task could start before the order is there to be read.
    transaction.on_commit(lambda: app.enqueue(confirm_order, {"order": order.id}, key=order.id))
    return JsonResponse({"order": order.id})


urlpatterns = [path("orders", place_order)]
