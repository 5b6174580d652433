from mysite.jobs import app

from shop.models import Order
from tickwork import Run


@app.task("confirm-order", retries=3)
def confirm_order(run: Run) -> None:
    Order.objects.filter(id=run.variables["order"]).update(confirmed=True)


@app.task("count-confirmed", cron="0 8 * * *")
async def count_confirmed(run: Run) -> int:
    return await Order.objects.filter(confirmed=True).acount()
