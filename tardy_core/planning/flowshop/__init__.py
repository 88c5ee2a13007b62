"""Flow shops from planners' tables and benchmark files, and their schedules back out.

matrices, tables -> shop -> plan -> report, output, chart
"""

from tardy_core.planning.flowshop.output import schedule_table
from tardy_core.planning.flowshop.plan import ShopPlan, plan_shop
from tardy_core.planning.flowshop.shop import Shop, ShopReading
from tardy_core.planning.flowshop.sources import read_shops

__all__ = ["Shop", "ShopPlan", "ShopReading", "plan_shop", "read_shops", "schedule_table"]
