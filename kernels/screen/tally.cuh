// The screen's main pass: one reference for each input, and every row's result scored against it.
// An input is settled by the first that can: a fitted run, the short path, or the long path.
//
// The includer also defines PROFILE_BITS and RESIDENT_BLOCKS.
#pragma once
#include "screen/fitted_path.cuh"
#include "screen/short_path.cuh"

struct Tally {
    Batch batch;
    Ledger* ledgers;
    u32* profiles;
    List<Nominee> unsettled;
    List<Lead> leads;
};

INLINE void raise_profile(u32* profiles, int row, InBits x, u32 top) {
    u32* largest = &profiles[row << PROFILE_BITS | x >> (IN::WIDTH - PROFILE_BITS)];
    if (top > *largest) atomic_max(largest, top);
}

// Settles any result that a ball can, and nominates the others.
INLINE void long_path(const Tally& p, const Target& target, OutBits got, u32 index, int row, TileLedger& ledger, Totals& totals) {
    const Input& input = target.input;
    Verdict v = judge(target, got, limit_at(row, input), p.batch.flushes(row));
    if (!v.settled) {
        if (!p.unsettled.push(nominee(input, got, index, row))) shared_add(&ledger.counts[UNDECIDED], 1u);
        return;
    }
    if (v.fault != NO_FAULT) note_fault(ledger, v.fault, input.bits[0], index);
    if (v.misrounded && !v.steps) shared_add(&ledger.counts[UNSTEPPED], 1u);
    if (!v.measured) return;
    if (v.breach) note_fault(ledger, BREACH, input.bits[0], index);
    challenge(v, input, &p.batch.bars[row * METRICS], ledger.leads);
    if (v.error >= LARGE_ERROR) note_large_error(ledger, v.error);
    totals.fractions += fixed_point(v.error), totals.counts += v.steps == 1 ? 0x10001u : 1;
    totals.note_steps(ledger, v.steps, index);
    raise_profile(p.profiles, row, input.bits[0], high_word(v.upper));
}

INLINE void raise_profiles(const Tally& p, const Grid grid, InBits x, const u32* tops) {
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const u32 top = warp_max(tops[row]);
        if (leads_warp(grid)) raise_profile(p.profiles, row, x, top);
    }
}

INLINE void gather_rows(const Grid grid, const Totals* totals, TileLedger* ledgers) {
    UNROLL
    for (int row = 0; row < ROWS; row++) gather(grid, totals[row], ledgers[row]);
}

// Visits the inputs in `todo`, and gives those that some row is not done with.
INLINE u64 short_visit(const Tally& p, const Grid grid, u32 run, u32 lane, u64 todo, TileLedger* ledgers) {
    if (!warp_max((u32)(todo != 0))) return 0;
    Totals totals[ROWS] = {};
    u64 left = 0;
    // A run of a 32-bit sweep has one place in the profile.
    const bool one_bin = IN::WIDTH == 32 && p.batch.is_consecutive();
    u32 tops[ROWS] = {};
    _Pragma("unroll 1")
    for (; todo; todo &= todo - 1) {
        const u32 index = index_in(run, lane, trailing_zeros(todo));
        if (index >= p.batch.count) break;
        OutBits results[ROWS];
        UNROLL
        for (int row = 0; row < ROWS; row++) results[row] = p.batch.results[row][index];
        const Input input = p.batch.at(index);
        Marks unused;
        const Aim aim = HAS_SHORT_PATH ? aim_at(truth_at(input, unused), input) : Aim{true};
        const u32 key = digest_key(input);
        bool done = aim.certain;
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            results[row] = OUT::canonical(results[row]);
            totals[row].digest += digest_term(results[row], key);
        }
        if constexpr (OUT::WIDTH == 64) {
            // Only a widening cast gets here, and its results should be the inputs themselves.
            const Ball t = truth_at(input, unused);
            done = is_exact(t);
            for (int row = 0; row < ROWS; row++) done &= results[row] == OUT::canonical(bits_of(t.hi));
            for (int row = 0; row < ROWS; row++) totals[row].counts += done && finite_number(t.hi);
        } else if (aim.unsized) {
            UNROLL
            for (int row = 0; row < ROWS; row++) done &= results[row] == aim.want;
        } else {
            UNROLL
            for (int row = 0; row < ROWS; row++) {
                const Shot shot = shoot(aim, results[row], limit_at(row, input));
                done &= shot.settled;
                if (!shot.settled) continue;
                Totals& mine = totals[row];
                mine.note_steps(ledgers[row], shot.steps, index);
                mine.counts += shot.steps == 1 ? 0x10001 : 1;
                mine.fractions += fixed_point(shot.error);
                const u32* floors = ledgers[row].floors;
                if (((shot.top[ULP] >= floors[ULP]) | (shot.top[ABSOLUTE] >= floors[ABSOLUTE]) | (shot.top[RELATIVE] >= floors[RELATIVE])) & (shot.upper != 0))
                    challenge(shot.upper, fabs(aim.units), aim.slack, (aim.ulp_shift >> 20) + OUT::FRACTION, input, &p.batch.bars[row * METRICS], ledgers[row].leads);
                if (one_bin) tops[row] = larger(tops[row], shot.top[ULP]);
                else raise_profile(p.profiles, row, input.bits[0], shot.top[ULP]);
            }
        }
        if (!done) left |= todo & -todo;
    }
    if (one_bin) raise_profiles(p, grid, p.batch.first + run, tops);
    gather_rows(grid, totals, ledgers);
    return left;
}

INLINE void long_visit(const Tally& p, const Grid grid, u32 run, u32 lane, u64 todo, TileLedger* ledgers) {
    if (!warp_max((u32)(todo != 0))) return;
    Totals totals[ROWS] = {};
    for (; todo; todo &= todo - 1) {
        const u32 index = index_in(run, lane, trailing_zeros(todo));
        const Input input = p.batch.at(index);
        const Ball t = truth_apart(input);
        const Aim aim = HAS_SHORT_PATH ? aim_at(t, input) : Aim{true};
        const Target target = target_of(t, input);
        _Pragma("unroll 1")
        for (int row = 0; row < ROWS; row++) {
            const OutBits got = OUT::canonical(p.batch.results[row][index]);
            if (aim.unsized ? aim.certain && got == aim.want : shoot(aim, got, limit_at(row, input)).settled) continue;
            long_path(p, target, got, index, row, ledgers[row], totals[row]);
        }
    }
    gather_rows(grid, totals, ledgers);
}

INLINE void visit_run(const Tally& p, const Grid grid, u32 run, Samples& samples, TileLedger* ledgers) {
    const InBits first = p.batch.first + run;
    if (FETCHES_AHEAD) {
        for (int row = 0; row < ROWS; row++) prefetch(p.batch.results[row] + run, RUN);
        for (int argument = 0; argument < ARITY && !p.batch.is_consecutive(); argument++) prefetch(p.batch.arguments[argument] + run, RUN);
    }
    Fit fit = {};
    Allowance allowed[ROWS];
    if (FITS_RUNS && p.batch.is_consecutive() && run + RUN <= p.batch.count) fit = fit_run(grid, first, samples);
    UNROLL
    for (int row = 0; row < ROWS; row++) fit.holds = fit.holds && (allowed[row] = allowance(grid, fit, first, row)).steps >= 0;
    FOR_LANES(lane) {
        u64 todo = ~0ull;
        if (FITS_RUNS && fit.holds) {
            Totals totals[ROWS] = {};
            u32 tops[ROWS];
            todo = fitted_visit(p.batch, fit, allowed, run, lane, ledgers, totals, tops);
            raise_profiles(p, grid, first, tops);
            gather_rows(grid, totals, ledgers);
        }
        long_visit(p, grid, run, lane, short_visit(p, grid, run, lane, todo, ledgers), ledgers);
    }
}

BOUNDED_KERNEL(tally, Tally, THREADS, RESIDENT_BLOCKS) {
    SHARED TileLedger ledgers[ROWS];
    SHARED Samples samples[THREADS / 32];
    clear_shared(grid, ledgers);
    for (u32 item = grid.thread; item < ROWS * METRICS; item += grid.threads)
        ledgers[item / METRICS].floors[item % METRICS] = floor_of(p.batch.bars[item], item % METRICS);
    sync_block();
    const u32 warp = grid.thread / 32, end = smaller<u64>((grid.block + 1) * TILE, p.batch.count);
    for (u32 run = grid.block * TILE + warp * RUN; run < end; run += ON_GPU ? THREADS / 32 * RUN : RUN) visit_run(p, grid, run, samples[warp], ledgers);
    sync_block();
    _Pragma("unroll 1")
    for (int row = 0; row < ROWS; row++) {
        publish(grid, ledgers[row], p.ledgers[row]);
        if (grid.thread != grid.threads - 1) continue;
        Lead lead = {grid.block, (u32)row, {}};
        u32 any = 0;
        for (int metric = 0; metric < METRICS; metric++) any |= lead.top[metric] = ledgers[row].leads[metric];
        if (any) p.leads.push(lead);
    }
}
