// The screen's small passes: finding the contenders in the leading tiles, and showing its balls.
#pragma once
#include "screen/run.cuh"

struct Nominate {
    Batch batch;
    const Lead* leads;
    u64 lead_count;
    List<Nominee> contenders;
};

KERNEL(nominate, Nominate) {
    if (p.contenders.overflowed()) return;
    FOR_TILE(item, 256, p.lead_count * TILE) {
        const Lead& lead = p.leads[item / TILE];
        const u32 index = lead.tile * TILE + item % TILE;
        if (index >= p.batch.count) return;
        const Input input = p.batch.at(index);
        const OutBits got = OUT::canonical(p.batch.results[lead.row][index]);
        const Verdict v = judge(target_of(truth_apart(input), input), got, Limit{UNBOUNDED, 0}, p.batch.flushes(lead.row));
        if (!v.settled || !v.measured) continue;
        for (int metric = 0; metric < METRICS; metric++) {
            Nominee contender = nominee(input, got, index, lead.row);
            contender.metric = metric;
            contender.lower = v.bound((Measure)metric, false), contender.upper = v.bound((Measure)metric, true);
            const Bar& bar = p.batch.bars[lead.row * METRICS + metric];
            if (contender.upper >= bar.cut && bar.yields_to(contender.upper, input)) p.contenders.push(contender);
        }
    }
}

struct Show {
    Batch batch;
    // Whether the inputs were picked from a sweep, whose runs then start at `batch.first`.
    u64 swept;
    // For each input: the reference, and what its run's cubic claims, if one holds.
    Ball (*balls)[2];
};

// A warp for each input.
KERNEL(show, Show) {
    SHARED Samples samples;
    const Input input = p.batch.at(grid.block);
    Ball fitted = unknown();
    if (FITS_RUNS && p.swept) {
        const u32 offset = (input.bits[0] - p.batch.first) % RUN;
        const Fit fit = fit_run(grid, input.bits[0] - offset, samples);
        const double ulp = copysign(power_of_two(fit.binade - OUT::FRACTION), fit.base & OUT::SIGN ? -1.0 : 1.0);
        if (fit.holds && !fit.unsized) fitted = {fit.units(offset) * ulp, 0, fit.slack * fabs(ulp), NEAR};
    }
    if (!leads_warp(grid)) return;
    Marks unused;
    p.balls[grid.block][0] = reference(input.value(0), input.value(1), input.value(2), unused.of);
    p.balls[grid.block][1] = fitted;
}
