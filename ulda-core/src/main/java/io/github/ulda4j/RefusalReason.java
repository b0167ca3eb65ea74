package io.github.ulda4j;

import java.util.Locale;

/**
 * Why a command or a request was refused. The client gets only an {@link ErrorCode}, and one code
 * stands for many reasons. Later versions may add constants.
 */
public enum RefusalReason {
  /** It broke the protocol's rules, or did not fit the transfer that it belongs to. */
  MALFORMED,
  /** It was over a size or a count that the protocol fixes. */
  PROTOCOL_LIMIT,
  /** It was over a {@link Limit}, and would be on an idle server too. */
  LIMIT,
  /** A budget that all clients share had no room. It may succeed later. */
  OVERLOAD,
  /** It would have taken an owner past their {@link Quota}. */
  QUOTA,
  /** A record does not exist, or has expired. */
  ABSENT,
  /** A record belongs to another owner, and the {@link Sharing} hides it or forbids the write. */
  NOT_OWNER,
  /** A connection without a principal tried to create, on a server with {@link Ownership}. */
  ANONYMOUS,
  /** The {@link AccessPolicy} or an {@link AccessRule} denied it. */
  ACCESS_POLICY,
  /** The {@link ProofVerifier} denied it. */
  PROOF_VERIFIER,
  /** The stored or the candidate witness is malformed. */
  WITNESS_MALFORMED,
  /** The candidate witness does not continue the stored one. */
  WITNESS_CONFLICT,
  /** Other servers kept changing a record first, or it changed hands meanwhile. */
  CONTENDED,
  /** It began an upload while its connection had one open. */
  UPLOAD_OPEN,
  /** Its upload or large read was never begun, has ended, or was discarded. */
  NO_TRANSFER,
  /** Its connection had sent {@code ulda:session.close}, or was closing. */
  SESSION_ENDED,
  /** Its connection's token or HTTP session had run out. */
  LOGIN_EXPIRED,
  /** The server is stopping. */
  STOPPING,
  /** A payload was larger than the storage can hold in one record. */
  STORAGE_LIMIT,
  /** The storage has no room. */
  STORAGE_FULL,
  /** The storage failed or could not be reached, before anything was written. */
  STORAGE_FAILED,
  /** A large transfer's file could not be opened, written or read. */
  SPOOL_FAILED,
  /** A policy, a verifier or the function of quotas threw, or its executor took no more work. */
  PLUGIN_FAILED,
  /** An HTTP request came from a page whose origin is not allowed. */
  ORIGIN,
  /** An HTTP request named a polling session that has ended, or is on another server. */
  UNKNOWN_SESSION;

  private final String label = name().toLowerCase(Locale.ROOT);

  /** Returns the name as metrics, spans and the log show it, such as {@code not_owner}. */
  public String label() {
    return label;
  }
}
