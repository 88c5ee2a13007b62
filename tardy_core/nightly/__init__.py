"""Nightly retraining, free of Prefect: the inbox, the trial of a challenger, and the champion."""
