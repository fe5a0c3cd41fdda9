"""What all kinds of model share: recipes, run folders, batches and the base classes.

Nothing here imports a model's own folder. `families.py` names the classes of each kind of model,
and loads them on demand.
"""
