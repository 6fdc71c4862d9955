// From nearest neighbours to matches. Few features pass the ratio test, so the mutual check
// searches backwards from those alone instead of from every feature.
#pragma once

#include "match/search.h"
#include "runtime/atomic.h"

namespace rayweld::match {

/// The features of a pair's first image whose matches one team writes out.
inline constexpr int kChunk = 256;

/// What the steps below share, for a batch of pairs.
struct Ledger {
  int pair_count = 0;
  int capacity = 0;
  int splits = 1;
  Span<const Neighbours> neighbours;  ///< [pair][split][capacity], from the latest Search.
  Span<Match> proposals;              ///< [pair][capacity], in no defined order.
  Span<int> proposal_counts;          ///< [pair], zero at the start.
  Span<int> partners;                 ///< [pair][capacity]: the feature matched, or -1.
  Span<int> chunk_counts;             ///< [pair][chunk]: its matches; zero at the start.

  constexpr int chunks() const { return DivideUp(capacity, kChunk); }

  constexpr Neighbours Merged(int pair, int query) const {
    Neighbours merged;
    for (int split = 0; split < splits; ++split) {
      merged = Merge(merged, neighbours[(pair * splits + split) * capacity + query]);
    }
    return merged;
  }

  HOST_DEVICE void Accept(int pair, Match match) const {
    partners[pair * capacity + match.first] = match.second;
    AtomicAdd(chunk_counts[pair * chunks() + match.first / kChunk], 1);
  }
};

/// Lowe's ratio test. What passes is proposed for the mutual check, or accepted if there is none.
struct TestRatio {
  static constexpr int kGrain = 4096;

  Batch batch;
  Span<const int> counts;
  MatchOptions options;
  Ledger ledger;

  int size() const { return batch.size * ledger.capacity; }
  HOST_DEVICE void operator()(int item) const {
    const int pair = item / ledger.capacity;
    const int feature = item % ledger.capacity;
    ledger.partners[item] = -1;
    if (feature >= counts[batch.pairs[pair].first]) return;
    const Neighbours found = ledger.Merged(pair, feature);
    // Squared distances are below 2^24, so floats hold them exactly.
    const float limit = Square(options.max_ratio) * static_cast<float>(found.second);
    if (found.index < 0 || (found.second != kFar && static_cast<float>(found.nearest) >= limit)) {
      return;
    }
    const Match match{.first = feature, .second = found.index};
    if (options.mutual) {
      ledger.proposals[pair * ledger.capacity + AtomicAdd(ledger.proposal_counts[pair], 1)] = match;
    } else {
      ledger.Accept(pair, match);
    }
  }
};

/// Accepts the proposals from which the backward search returned to where they began.
struct TestMutual {
  static constexpr int kGrain = 4096;

  Ledger ledger;

  int size() const { return ledger.pair_count * ledger.capacity; }
  HOST_DEVICE void operator()(int item) const {
    const int pair = item / ledger.capacity;
    const int proposal = item % ledger.capacity;
    if (proposal >= ledger.proposal_counts[pair]) return;
    const Match match = ledger.proposals[item];
    if (ledger.Merged(pair, proposal).index == match.first) ledger.Accept(pair, match);
  }
};

/// Writes the accepted matches in order, a chunk for each team.
struct CollectMatches {
  static constexpr int kTeamSize = kChunk;
  static constexpr int kGrain = 32;

  Ledger ledger;
  int matches_before = 0;  ///< Those of earlier batches.
  Span<int> offsets;       ///< From the batch's first pair on.
  Span<Match> matches;

  int size() const { return ledger.pair_count * ledger.chunks(); }
  template <class Team>
  HOST_DEVICE void operator()(int item, const Team& team) const {
    int before = 0;
    for (int i = team.rank(); i < item; i += Team::kSize) before += ledger.chunk_counts[i];
    int next = matches_before + team.Sum(before);

    const int pair = item / ledger.chunks();
    const int chunk = item % ledger.chunks();
    if (team.rank() == 0 && chunk == 0) offsets[pair] = next;
    if (team.rank() == 0 && item + 1 == ledger.chunk_counts.size()) {
      offsets[pair + 1] = next + ledger.chunk_counts[item];
    }
    for (int i = team.rank(); i < kChunk; i += Team::kSize) {
      const int feature = chunk * kChunk + i;
      const int partner =
          feature < ledger.capacity ? ledger.partners[pair * ledger.capacity + feature] : -1;
      // A GPU team goes round once, and the CPU's has no other members to count.
      next += team.CountBefore(partner >= 0);
      if (partner >= 0) matches[next++] = {.first = feature, .second = partner};
    }
  }
};

void Run(Cuda& cuda, const TestRatio& step);
void Run(Cuda& cuda, const TestMutual& step);
void Run(Cuda& cuda, const CollectMatches& step);

}  // namespace rayweld::match
