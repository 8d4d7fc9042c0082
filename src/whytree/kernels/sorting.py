"""A sort and a heap for kernels, which cannot allocate."""

from whytree.kernels.compiling import routine
from whytree.tree.structure import Array


@routine
def sort_by(key: Array, order: Array) -> None:
    """Shell sort of the items in `order`, by their keys and then by themselves."""
    step = len(order)
    while step > 1:
        step = max(1, step * 5 // 11) if step > 8 else 1
        for at in range(step, len(order)):
            item, place = order[at], at
            while place >= step:
                before = order[place - step]
                if key[before] < key[item] or (key[before] == key[item] and before < item):
                    break
                order[place] = before
                place -= step
            order[place] = item


@routine
def replace_least(heap: Array, value: float) -> None:
    """In a binary heap whose least value is first."""
    at, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = value
