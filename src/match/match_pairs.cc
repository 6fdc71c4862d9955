#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "match/filter.h"
#include "match/search.h"
#include "rayweld/matching.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/run.h"

namespace rayweld {
namespace match {
namespace {

/// Bounds the scratch memory, at 24 bytes for each.
constexpr int kQueriesPerBatch = Batch::kMaxPairs * 8192;

void Validate(const FeatureSet& features, std::span<const ImagePair> pairs,
              const MatchOptions& options) {
  Require(options.max_ratio > 0 && options.max_ratio <= 1,
          "max_ratio is {}; pass a number above 0 and up to 1", options.max_ratio);
  const int images = features.image_count();
  Require(features.capacity >= 0 &&
              features.descriptors.size() >= std::int64_t{images} * features.capacity,
          "features has {} descriptors for {} slots of {}; make it with AllocateFeatures",
          features.descriptors.size(), images, features.capacity);
  for (const auto [first, second] : pairs) {
    Require(std::min(first, second) >= 0 && std::max(first, second) < images,
            "a pair is ({}, {}) and features has {} images; number them from 0", first, second,
            images);
  }
}

/// Enough splits that every multiprocessor has several blocks of queries to search for.
int ChooseSplits(Context& context, int pair_count, int capacity) {
  constexpr int kBlocksPerMultiprocessor = 4;
  constexpr int kMaxSplits = 16;
  const auto& cuda = context.backend().cuda();
  if (!cuda) return 1;
  const int blocks = pair_count * DivideUp(capacity, kQueriesPerTask);
  const int splits = 2 * kBlocksPerMultiprocessor * cuda->multiprocessors() / blocks;
  return std::clamp(splits, 1, std::min(kMaxSplits, DivideUp(capacity, kTile)));
}

/// Matches batches of pairs in one set of scratch buffers.
class BatchMatcher {
 public:
  BatchMatcher(Context& context, const FeatureSet& features, const MatchOptions& options,
               int max_pairs)
      : context_(context),
        features_(features),
        options_(options),
        splits_(ChooseSplits(context, max_pairs, features.capacity)),
        neighbours_(context, std::int64_t{max_pairs} * splits_ * features.capacity),
        proposals_(context, std::int64_t{max_pairs} * features.capacity),
        partners_(context, proposals_.size()),
        counters_(context, std::int64_t{max_pairs} * (1 + DivideUp(features.capacity, kChunk))) {}

  void Match(std::span<const ImagePair> pairs, int matches_before, Span<int> offsets,
             Span<rayweld::Match> matches) {
    Batch batch{.size = static_cast<int>(pairs.size())};
    std::ranges::copy(pairs, batch.pairs.begin());
    const int capacity = features_.capacity;
    const Ledger ledger{.pair_count = batch.size,
                        .capacity = capacity,
                        .splits = splits_,
                        .neighbours = neighbours_,
                        .proposals = proposals_,
                        .proposal_counts = counters_.span().subspan(0, batch.size),
                        .partners = partners_,
                        .chunk_counts = counters_.span().subspan(
                            batch.size, std::int64_t{batch.size} * DivideUp(capacity, kChunk))};
    Search search{.batch = batch,
                  .capacity = capacity,
                  .counts = features_.counts,
                  .descriptors = features_.descriptors,
                  .splits = splits_,
                  .neighbours = neighbours_,
                  .counters = counters_};
    Run(context_, search);

    Run(context_,
        TestRatio{
            .batch = batch, .counts = features_.counts, .options = options_, .ledger = ledger});
    if (options_.mutual) {
      search.counters = {};
      search.proposals = ledger.proposals;
      search.proposal_counts = ledger.proposal_counts;
      Run(context_, search);
      Run(context_, TestMutual{.ledger = ledger});
    }
    Run(context_, CollectMatches{.ledger = ledger,
                                 .matches_before = matches_before,
                                 .offsets = offsets,
                                 .matches = matches});
  }

 private:
  Context& context_;
  const FeatureSet& features_;
  MatchOptions options_;
  int splits_;
  Buffer<Neighbours> neighbours_;
  Buffer<rayweld::Match> proposals_;
  Buffer<int> partners_;
  Buffer<int> counters_;
};

/// Makes room for `more` matches after the first `used`.
void Grow(Context& context, Buffer<Match>& matches, int used, std::int64_t more) {
  const std::int64_t needed = used + more;
  Require(needed <= std::numeric_limits<int>::max(),
          "the pairs have over {} matches; match fewer pairs in one call", used);
  if (needed <= matches.size()) return;
  Buffer<Match> larger(context, needed + used / 2);
  Copy(context, matches.span().subspan(0, used), larger.span());
  matches = std::move(larger);
}

}  // namespace
}  // namespace match

std::vector<ImagePair> ExhaustivePairs(int image_count) {
  Require(image_count >= 0, "image_count is {}; pass 0 or more", image_count);
  std::vector<ImagePair> pairs;
  for (int first = 0; first < image_count; ++first) {
    for (int second = first + 1; second < image_count; ++second) pairs.push_back({first, second});
  }
  return pairs;
}

MatchSet MatchPairs(Context& context, const FeatureSet& features, std::span<const ImagePair> pairs,
                    const MatchOptions& options) {
  match::Validate(features, pairs, options);
  const int pair_count = static_cast<int>(pairs.size());
  MatchSet result{.pairs = {pairs.begin(), pairs.end()}, .offsets = {context, pair_count + 1}};
  if (pair_count == 0 || features.capacity == 0) {
    Zero(context, result.offsets.span());
    return result;
  }

  const int batch_size = std::clamp(match::kQueriesPerBatch / features.capacity, 1,
                                    std::min(pair_count, match::Batch::kMaxPairs));
  match::BatchMatcher matcher(context, features, options, batch_size);
  for (int done = 0; done < pair_count; done += batch_size) {
    // Room for every feature of every pair would take gigabytes, so learn how much is in use.
    const int used = done == 0 ? 0 : ReadElement(context, result.offsets.span(), done);
    context.backend().Report({.stage = "match", .done = done, .total = pair_count});
    const int size = std::min(batch_size, pair_count - done);
    match::Grow(context, result.matches, used, std::int64_t{size} * features.capacity);
    matcher.Match(pairs.subspan(done, size), used, result.offsets.span().subspan(done, size + 1),
                  result.matches);
  }
  context.backend().Report({.stage = "match", .done = pair_count, .total = pair_count});
  return result;
}

}  // namespace rayweld
