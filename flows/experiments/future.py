"""The experiments that the thesis proposes as future work."""

from dataclasses import replace

from flows.experiments.design import GREEDY, Experiment, Net, contest
from flows.experiments.scales import NO_CAP, Scale
from flows.experiments.thesis import lstm
from tardy_core.generators import PLAIN_FAMILIES
from tardy_core.pipeline.settings import Entrant, Labeller, Labelling, Resampling


def calibration(scale: Scale) -> Experiment:
    """Whether predicted probabilities of being tardy match how often jobs are."""
    experiment = contest("Calibration of the probabilities", [scale.net(100)], scale.test())
    return replace(experiment, figures=("reliability",))


def cosine(scale: Scale) -> Experiment:
    """The cosine loss against cross-entropy, with much data and with little."""
    much = scale.net(50)
    little = replace(much.capped("little", scale.amount(500)), training=scale.short_training)
    nets = [
        net.trained(f"{loss}, {amount} data", loss=loss)
        for amount, net in (("all", much), ("little", little))
        for loss in ("bce", "cosine")
    ]
    return contest("The cosine loss", nets, scale.test())


def shift(scale: Scale) -> Experiment:
    """A network trained on the thesis's family, tested on every plain family."""
    net = scale.net(100)
    tests = tuple(scale.test((20, 40), family) for family in PLAIN_FAMILIES)
    entrants = (net.entrant, Entrant("edd"), GREEDY)
    return Experiment("Shift to other families", (net,), tests, entrants, ("intervals",))


def balanced(scale: Scale) -> Experiment:
    """Equal amounts of each size. Spare instances let each fill its cap with proven labels."""
    sizes = (10, 25, 50, 100, 200, 350, 500)
    data, cap = scale.data(dict.fromkeys(sizes, 2_700)), scale.amount(1_800)
    training = replace(scale.short_training, batch_size=16)
    nets = [Net(f"balanced-{top}", data, Resampling(cap, top), training) for top in (500, 100)]
    test = scale.test((25, 100, 250, 500))
    experiment = contest("Balanced data, to 500 jobs", [*nets, scale.net(100)], test)
    return replace(experiment, per_size=scale.tests // 2)


def labels(scale: Scale) -> Experiment:
    """Which solver's optima teach best, at the sizes that the second ILP can label in bulk."""
    data = scale.data(dict.fromkeys((6, 8, 10), 4_500))

    def net(name: str, labeller: Labeller) -> Net:
        labelled = data._replace(labelling=Labelling(labeller))
        return Net(name, labelled, Resampling(NO_CAP), scale.short_training)

    own = net("solver's label", "auto")
    ilps = [net("first ILP's", "ilp"), net("second ILP's", "ilp-waiting")]
    nets = [own, *ilps, own.trained("four optima", labels=4)]
    return contest("Which optimal schedules to learn from", nets, scale.test((10, 15, 20, 30)))


def targets(scale: Scale) -> Experiment:
    """The Transformer and the LSTM, each regressing the tardy count and the tardy fraction."""
    nets = [
        replace(scale.net(40), name="transformer, fraction"),
        scale.net(40).shaped("transformer, count", target="count"),
        lstm(scale, "lstm").shaped("lstm, fraction", target="fraction"),
        lstm(scale, "lstm, count"),
    ]
    experiment = contest("Both networks with both regression targets", nets, scale.test())
    return replace(experiment, per_size=scale.tests // 2)


def decoder(scale: Scale) -> Experiment:
    """The Transformer's encoder alone, and with a decoder."""
    encoder = replace(scale.net(50), name="encoder only")
    nets = [encoder, encoder.shaped("with decoder", kind="transformer-decoder")]
    return replace(contest("A Transformer decoder", nets, scale.test()), per_size=scale.tests // 4)


def repair_time(scale: Scale) -> Experiment:
    """The gap that one network reaches with each time limit on its repair."""
    net = scale.net(100)
    limited = [
        replace(net.entrant, name=f"{limit:g} s", backend=backend, time_limit=limit)
        for backend, limits in (("tardy", (1,)), ("cpsat", (0.01, 0.02, 0.04, 1)))
        for limit in limits
    ]
    return Experiment(
        "Gap against repair time",
        (net,),
        (scale.test((60, 100)),),
        (*limited, GREEDY),
        ("trade-off",),
        per_size=max(scale.tests // 4, 1),
    )
