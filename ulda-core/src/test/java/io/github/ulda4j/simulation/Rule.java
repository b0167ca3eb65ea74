package io.github.ulda4j.simulation;

/** What must hold in every run. A failure names the rule that was broken. */
enum Rule {
  /** A committed witness continues the one that it replaces, so only one racer can win. */
  ONE_WINNER_PER_WITNESS,
  /** Storage is given all of one command's entries, in order and unchanged. */
  BATCHES_ARE_WHOLE,
  /** A write is in storage before its success is queued. */
  ACKNOWLEDGED_WRITES_ARE_KEPT,
  /** A refused command has written nothing, and writes nothing later. */
  REFUSALS_HAVE_NO_EFFECT,
  /** Each error code has a cause that arose while its command was waiting. */
  REFUSALS_ARE_JUSTIFIED,
  /** What is malformed is refused as such, and all else after a session's or a server's end. */
  BAD_COMMANDS_ARE_REFUSED,
  /** A write that may have been committed is neither answered nor tried again. */
  UNKNOWN_OUTCOMES_ARE_FINAL,
  /** A read returns a version that was current at some time since its turn could have come. */
  READS_ARE_CURRENT,
  /** The fragments of a large read are consecutive pieces of one version. */
  FRAGMENTS_SHARE_A_SNAPSHOT,
  /** On one server, commands that share a record run one at a time, in the order of arrival. */
  RECORDS_KEEP_ARRIVAL_ORDER,
  /** The creates that a server accepts from one connection are answered in the order of arrival. */
  CREATES_KEEP_ARRIVAL_ORDER,
  /** No command is answered twice. */
  AT_MOST_ONE_ACK,
  /** A notification holds only what its recipient watches and someone else wrote. */
  CHANGED_IS_FILTERED,
  /** A notification is all of the recipient's share of one commit, in framing that it can read. */
  CHANGED_IS_COMPLETE,
  /** On one server, every watcher's notification is queued before the writer's ACK. */
  CHANGED_PRECEDES_ACK,
  /** A watcher meets each version of a record once, in order. */
  VERSIONS_COME_ONE_BY_ONE,
  /** Once things have settled, a watcher that is still connected knows the latest version. */
  NOBODY_IS_SILENTLY_STALE,
  /** The server ends a connection only for a cause that has arisen. */
  DISCONNECTS_ARE_JUSTIFIED,
  /** Each permitted write is followed by one truthful report to the policy, before its ACK. */
  POLICY_HEARS_EACH_OUTCOME_ONCE,
  /** Each owner's usage equals the sum of its records after every commit. */
  USAGE_IS_THE_SUM_OF_THE_ROWS,
  /** No client's write takes an owner's usage past its quota, or further past it. */
  USAGE_NEVER_GROWS_PAST_THE_QUOTA,
  /** The journal names each write's principal, and its entries in order give the stored records. */
  THE_JOURNAL_REPLAYED_EQUALS_THE_RECORDS,
  /** A new record is its creator's, and only its owner writes it unless it is shared for that. */
  ONLY_THE_ENTITLED_WRITE,
  /** A hidden record gives only the answers that an absent one could, and no notification. */
  A_STRANGER_LEARNS_NOTHING,
  /** No change reaches a watcher whom the policy has denied its record since before the commit. */
  A_DENIAL_STOPS_LATER_CHANGES,
  /** What waits for the policy leaves in the order in which it was queued. */
  HELD_OUTPUT_KEEPS_ITS_ORDER,
  /** From its end on, a record is neither read nor written by any client. */
  NO_EXPIRED_RECORD_IS_RETURNED,
  /** Expiry deletes a record only after the end that its latest write gave it. */
  NO_RENEWED_RECORD_IS_LOST,
  /** Once things have settled, storage holds no record that has expired. */
  EXPIRED_RECORDS_ARE_DELETED,
  /** No host code runs under the lock, and code that may block runs on a thread meant for it. */
  PLUGINS_RUN_WITHOUT_THE_LOCK,
  /** Storage calls are not empty, repeat no ID and keep to the adapter's concurrency. */
  STORAGE_IS_CALLED_AS_AGREED,
  /** The only exceptions in the log are the injected ones. */
  NO_INTERNAL_ERROR,
  /** No budget is below zero or above its limit. */
  BUDGETS_HOLD,
  /** Nothing stays reserved for work or sessions that have ended. */
  RESERVATIONS_RETURN_TO_ZERO,
  /** Every command is answered or its connection closed, and every pause is ended once. */
  NOBODY_IS_LEFT_WAITING,
  /** A server that was asked to stop does, and leaves no timer behind. */
  SHUTDOWN_COMPLETES
}
