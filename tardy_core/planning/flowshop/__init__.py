"""Reads flow shops from planners' tables and benchmark files, and writes their schedules.

file -> cells, values -> Shop -> solve -> output
        reading/         shop    plan     report, output, chart
"""

from tardy_core.planning.flowshop.output import schedule_table
from tardy_core.planning.flowshop.plan import ShopPlan, plan_shop
from tardy_core.planning.flowshop.reading.sources import read_shops
from tardy_core.planning.flowshop.shop import Shop, ShopReading

__all__ = ["Shop", "ShopPlan", "ShopReading", "plan_shop", "read_shops", "schedule_table"]
