"""Writes the simulated region of docs/studies/region.md into this folder."""

import csv
import math
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

SIDE = 5
HOUSEHOLDS = 1000
TRIPS = 3000
CITY, SUBURB = "city", "suburb"


def write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    """Writes one table beside this script."""
    with (Path(__file__).parent / f"{name}.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def skim(origin: tuple[int, int], destination: tuple[int, int]) -> list[float]:
    """Minutes by car, bus and bicycle, and the cost of the first two."""
    km = 2.5 * math.dist(origin, destination) + 1
    times = [4 + km * random.uniform(1.2, 2.4), random.uniform(6, 20) + km * random.uniform(1.5, 3), 4 * km]
    return [round(value, 1) for value in [*times, 0.25 * km + random.choice([0, 1, 3]), 1.5 + 0.1 * km]]


def mode_weights(car: float, bus: float, bike: float, car_cost: float, fare: float) -> list[float]:
    """The exponentials of the true utilities."""
    return [
        math.exp(value) for value in [-0.08 * car - 0.3 * car_cost, -0.4 - 0.08 * bus - 0.3 * fare, -1 - 0.08 * bike]
    ]


def main() -> None:
    """Draws the zones, the households and their trips."""
    random.seed(1)
    places = {101 + index: divmod(index, SIDE) for index in range(SIDE * SIDE)}
    zones = {
        zone: (CITY if math.dist(place, (2, 2)) < 2 else SUBURB, random.randint(10, 400), random.randint(10, 900))
        for zone, place in places.items()
    }
    skims = {(a, b): skim(places[a], places[b]) for a in places for b in places}
    homes = {household: random.choice(list(places)) for household in range(1, HOUSEHOLDS + 1)}
    trips = []
    for trip, household in enumerate(sorted(random.choices(list(homes), k=TRIPS)), 1):
        home = homes[household]
        pulls = [
            sum(mode_weights(*skims[home, to])) ** 0.9 * (own[1] + 0.4 * own[2]) ** 0.8 for to, own in zones.items()
        ]
        [to] = random.choices(list(zones), pulls)
        trips.append([trip, household, to, *random.choices(["car", "bus", "bike"], mode_weights(*skims[home, to]))])
    write("zones", "zone shops offices", [[zone, *own[1:]] for zone, own in zones.items()])
    write("households", "household home area", [[key, home, zones[home][0]] for key, home in homes.items()])
    header = "home destination time_car time_bus time_bike cost_car cost_bus"
    write("skims", header, [[*pair, *own] for pair, own in skims.items()])
    write("trips", "trip household destination mode", trips)


if __name__ == "__main__":
    main()
