#include "server/calls/claims.h"

#include <math.h>
#include <string.h>

#include "models/decision/decide.h"
#include "server/store/attempts.h"
#include "server/streams/step.h"

_Static_assert((int)CALL_MAX_CLAIMS <= (int)BUDGET_MAX_RATES, "each claim may have its own rate");

static Candidate *find_or_add(Claims *claims, SpeakerId id, Arena *arena, Error *error)
{
    Candidate **place = &claims->candidates;
    while (*place && strcmp((*place)->id.text, id.text) != 0)
        place = &(*place)->next;
    if (!*place && (*place = arena_take(arena, 1, sizeof **place, error)))
        **place = (Candidate){.id = id, .replay.behind = true};
    return *place;
}

bool claims_add(Claims *claims, Claim claim, Arena *arena, Error *error)
{
    claims->latest = claim;
    claims->open = claims->fresh = true;
    claims->repeated = false;
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next) {
        candidate->replay.behind = !candidate_matters(candidate);
        candidate->claimed = false;
    }
    for (size_t i = 0; i < claim.count; i++) {
        Candidate *candidate = find_or_add(claims, claim.ids[i], arena, error);
        if (!candidate)
            return false;
        candidate->claimed = true;
        claims->repeated |= candidate->attempt.latest.rate > 0;
    }
    return true;
}

void claims_restart(Claims *claims)
{
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        candidate->attempt = (Attempt){0};
    claims->open = claims->latest.count > 0;
}

void claims_withdraw(Claims *claims)
{
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        candidate->attempt.accepted = (Test){0};
}

bool candidate_matters(const Candidate *candidate)
{
    return candidate->claimed || candidate->attempt.accepted.rate > 0;
}

/* What was found against a voiceprint that has since been replaced or erased no longer holds. */
static bool read_speaker(Claims *claims, Candidate *candidate, Db *db, Error *error)
{
    const int64_t revision = candidate->speaker.revision;
    if (!speaker_read(db, candidate->id.text, &candidate->speaker, error))
        return false;
    if (revision && candidate->speaker.revision != revision) {
        candidate->attempt = (Attempt){0};
        claims->open |= candidate->claimed;
        claims->fresh |= candidate->claimed;
    }
    return true;
}

static bool load_voiceprint(Candidate *candidate, const Service *service, Db *db,
                            CallAnalysis *analysis, Error *error)
{
    const SpeakerRecord *speaker = &candidate->speaker;
    if (!analysis_include(analysis, service->models, db, speaker->model, error))
        return false;
    candidate->session = analysis_find(analysis, speaker->model);
    return cache_get(service->cache, db, speaker, candidate->session->model, CACHE_CLAIM,
                     &candidate->voiceprint, error);
}

bool claims_load(Claims *claims, const Service *service, Db *db, CallAnalysis *analysis,
                 Error *error)
{
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next) {
        candidate->replay.count = 0;
        if (!candidate_matters(candidate))
            continue;
        if (!read_speaker(claims, candidate, db, error) ||
            !replay_load(&candidate->replay, analysis, db, candidate->id.text, error) ||
            (candidate->speaker.revision &&
             !load_voiceprint(candidate, service, db, analysis, error)))
            return false;
    }
    return true;
}

/* Once one holder of a joint account is accepted, the claim is about that one alone. */
static bool is_asked(const Claims *claims, const Candidate *candidate)
{
    for (const Candidate *other = claims->candidates; other; other = other->next)
        if (other->claimed && other->attempt.accepted.rate > 0)
            return candidate->claimed && candidate->attempt.accepted.rate > 0;
    return candidate->claimed;
}

static bool is_locked(const Candidate *candidate)
{
    const SpeakerRecord *speaker = &candidate->speaker;
    return speaker->locked_until_ms &&
           !(candidate->attempt.number && speaker->locking_attempt == candidate->attempt.number);
}

/* An accept answers any laxer claim. Otherwise the latest test answers, never at a laxer rate than
 * it was paid for. */
static ClaimAnswer judge(const Claims *claims, Candidate *candidate, const Evidence *findings)
{
    const Attempt *attempt = &candidate->attempt;
    const double asked = claims->latest.rate;
    ClaimAnswer answer = {.candidate = candidate,
                          .verdict = {.reason = REASON_UNCERTAIN, .settled = true}};
    if (candidate->session && !check_rate(candidate->session->model->model, asked, &answer.note))
        return answer;
    const bool covered = attempt->accepted.rate > 0 && attempt->accepted.rate <= asked;
    const Test *test = covered ? &attempt->accepted : &attempt->latest;
    Evidence evidence = test->evidence;
    evidence.stage.ended |= findings->stage.ended;
    evidence.watchlisted = findings->watchlisted;
    evidence.replay = findings->replay;
    evidence.screening_pending = findings->screening_failed;
    evidence.screening_failed = findings->screening_failed && findings->stage.ended;
    evidence.unknown_id = !candidate->speaker.revision;
    evidence.locked = is_locked(candidate);
    evidence.counted = attempt->number != 0;
    answer.rate = test->rate > 0 ? fmin(test->rate, asked) : asked;
    const Policy policy = candidate->session
                              ? call_policy(candidate->session->call, QUESTION_VERIFY, answer.rate)
                              : (Policy){0};
    answer.verdict = decide(&evidence, policy);
    answer.passing_rate = decide_passing_rate(&evidence, policy);
    return answer;
}

static bool is_due(const Claims *claims, Candidate *candidate, bool scheduled_look)
{
    const Attempt *attempt = &candidate->attempt;
    if (!claims->open || !candidate->voiceprint || !is_asked(claims, candidate))
        return false;
    const bool steps_up = attempt->accepted.rate > 0 && claims->latest.rate < attempt->latest.rate;
    if (steps_up)
        return !is_locked(candidate) &&
               claims->latest.rate >= model_strictest_rate(candidate->session->model->model);
    return !judge(claims, candidate, &(Evidence){0}).verdict.settled &&
           (scheduled_look || (claims->fresh && attempt->latest.rate == 0));
}

bool claims_want_look(const Claims *claims)
{
    Candidate *candidate = claims->candidates;
    while (candidate && !is_due(claims, candidate, false))
        candidate = candidate->next;
    return candidate != NULL;
}

static bool would_accept(const Claims *claims, Candidate *candidate)
{
    return judge(claims, candidate, &(Evidence){0}).verdict.decision == DECISION_ACCEPT;
}

/* A step up is a new question, and starts at the beginning of the schedule. A late question could
 * be answered by someone who has since left the phone, so the latest speech must pass too. */
static bool test(Claims *claims, Candidate *candidate, size_t place, size_t count, Error *error)
{
    Call *call = candidate->session->call;
    const Voiceprint *voiceprint = cached_voiceprint(candidate->voiceprint);
    Test *latest = &candidate->attempt.latest;
    const double rate = claims->latest.rate;
    const double earlier_seconds = latest->rate == rate ? latest->evidence.stage.speech_seconds : 0;
    Evidence evidence = call_evidence(call, voiceprint);
    const bool late = latest->rate == rate ? latest->late : evidence.stage.earlier_looks > 0;
    if (evidence_is_scorable(&evidence)) {
        evidence.stage.share =
            budget_spend(&claims->budget, rate, earlier_seconds, evidence.stage, place, count);
        *latest = (Test){evidence, rate, late};
    } else if (candidate->attempt.accepted.rate > 0) {
        *latest = (Test){evidence, rate, late};
    } else if (latest->rate == 0) {
        latest->evidence = evidence; /* it says why there is no test yet */
    }
    return !late || !would_accept(claims, candidate) ||
           call_latest_is_another(call, voiceprint, &latest->evidence.different_voice, error);
}

static bool check_replay(const Claims *claims, Candidate *candidate, CallAnalysis *analysis,
                         bool *again, Error *error)
{
    ReplayCheck *check = &candidate->replay;
    const Voiceprint *voiceprint =
        candidate->voiceprint ? cached_voiceprint(candidate->voiceprint) : NULL;
    if (check->found || !candidate_matters(candidate))
        return true;
    check->thorough = claims->open && candidate->claimed && would_accept(claims, candidate);
    return replay_compare(check, analysis, error) &&
           (!check->found ||
            replay_explain(check, analysis, candidate->session, voiceprint, again, error));
}

bool claims_test(Claims *claims, CallAnalysis *analysis, bool scheduled_look, bool *again,
                 Error *error)
{
    const Budget budget = claims->budget;
    Candidate *due[CLAIM_MAX_IDS];
    Test earlier[CLAIM_MAX_IDS];
    size_t count = 0;
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        if (is_due(claims, candidate, scheduled_look))
            due[count++] = candidate;
    for (size_t i = 0; i < count; i++) {
        earlier[i] = due[i]->attempt.latest;
        if (!test(claims, due[i], i, count, error))
            return false;
    }
    *again = false;
    for (Candidate *candidate = claims->candidates; candidate && !*again;
         candidate = candidate->next)
        if (!check_replay(claims, candidate, analysis, again, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        if (*again)
            due[i]->attempt.latest = earlier[i];
        else if (due[i]->replay.thorough && due[i]->attempt.accepted.rate == 0)
            analysis_count_impostors(analysis, due[i]->session,
                                     cached_voiceprint(due[i]->voiceprint));
    }
    if (*again)
        claims->budget = budget;
    claims_clear(claims);
    return true;
}

/* Of a joint claim's verdicts, the highest of these speaks for it. */
static int rank_of(Verdict verdict)
{
    return verdict.decision == DECISION_ACCEPT     ? 5
           : !verdict.settled                      ? 4
           : verdict.reason == REASON_NOT_ENROLLED ? 0
           : verdict.reason == REASON_MISMATCH     ? 1
           : verdict.decision != DECISION_REJECT   ? 2
                                                   : 3;
}

ClaimAnswer claims_answer(const Claims *claims, const Evidence *findings)
{
    ClaimAnswer best = {0};
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next) {
        if (!is_asked(claims, candidate))
            continue;
        const ClaimAnswer answer = judge(claims, candidate, findings);
        const int lead = best.candidate ? rank_of(answer.verdict) - rank_of(best.verdict) : 1;
        if (lead > 0 ||
            (lead == 0 && answer.verdict.log_likelihood_ratio > best.verdict.log_likelihood_ratio))
            best = answer;
    }
    return best;
}

/* The other holders of a joint account have not failed: one of them has called. */
static bool record_accept(Claims *claims, Candidate *accepted, Db *db, Error *error)
{
    Attempt *attempt = &accepted->attempt;
    if (attempt->accepted.rate == 0 || claims->latest.rate < attempt->accepted.rate)
        attempt->accepted = attempt->latest;
    attempt->number = accepted->speaker.locked_until_ms = 0;
    for (Candidate *other = claims->candidates; other; other = other->next) {
        if (!other->claimed || !other->attempt.number || !other->attempt.refundable)
            continue;
        if (!attempt_refund(db, other->id.text, other->attempt.number, error))
            return false;
        other->attempt.number = 0;
    }
    return attempt_accept(db, accepted->id.text, error);
}

/* Even silence at a look tells a caller that they were not accepted, so an attempt counts from its
 * first test. One whose accept stands does not fail by falling short of a stricter rate. */
static bool count_failure(Claims *claims, Candidate *candidate, bool settled, const Config *config,
                          Db *db, Error *error)
{
    Attempt *attempt = &candidate->attempt;
    const bool counts = attempt->latest.rate > 0 && attempt->accepted.rate == 0 &&
                        !attempt->number && !is_locked(candidate);
    attempt->refundable = (attempt->refundable || counts) && claims->latest.count > 1 && !settled;
    return !counts ||
           (crypto_unique(&attempt->number, error) &&
            attempt_count(db, &candidate->speaker, &config->lockout, attempt->number, error));
}

bool claims_record(Claims *claims, const ClaimAnswer *answer, const Config *config, Db *db,
                   Error *error)
{
    const Verdict *verdict = &answer->verdict;
    claims->open = !verdict->settled;
    if (verdict->decision == DECISION_ACCEPT)
        return record_accept(claims, answer->candidate, db, error);
    if (verdict->decision == DECISION_REJECT)
        answer->candidate->attempt.accepted = (Test){0};
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        if (is_asked(claims, candidate) &&
            !count_failure(claims, candidate, verdict->settled, config, db, error))
            return false;
    return true;
}

void claims_clear(Claims *claims)
{
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next) {
        cached_release(candidate->voiceprint);
        candidate->voiceprint = NULL;
    }
}
