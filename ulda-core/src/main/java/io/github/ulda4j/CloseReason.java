package io.github.ulda4j;

/** Why a connection ended. */
public enum CloseReason {
  /** The client left, or its transport failed. */
  CLIENT_CLOSED("the client left"),
  /** The server is stopping. */
  SHUTDOWN("the server is stopping"),
  /** The host refused the connection. */
  REFUSED("it was not admitted"),
  /**
   * The host has taken its access away, or may have. Its login ended, its owner changed, a policy
   * no longer lets it read what it watched, such a record was given to an owner, it was
   * disconnected or may have been during a gap in the change feed, or its path got a login.
   */
  REVOKED("the host took its access away, or may have"),
  /** Its token or its HTTP session ran out. */
  EXPIRED("its login expired"),
  /** {@link Limit#CONNECTIONS} ran out, and its client had the most, so it made way for another. */
  DISPLACED("Limit.CONNECTIONS ran out, and its client had the most"),
  /** It broke the rules or the fixed limits of Engine.IO or Socket.IO framing. */
  PROTOCOL_VIOLATION("it broke the framing rules"),
  /** It sent a frame over {@link Limit#FRAME_BYTES}. */
  FRAME_TOO_LARGE("it sent a frame over Limit.FRAME_BYTES"),
  /** It sent a request over {@link Limit#POLLING_BODY_BYTES}. */
  BODY_TOO_LARGE("it sent a request over Limit.POLLING_BODY_BYTES"),
  /** {@link Timeout#CONNECT} passed. */
  CONNECT_TIMEOUT("it was not connected within Timeout.CONNECT"),
  /** {@link Timeout#PING_TIMEOUT} passed. */
  PING_TIMEOUT("it did not answer a ping within Timeout.PING_TIMEOUT"),
  /** {@link Timeout#ASSEMBLY} passed. */
  ASSEMBLY_TIMEOUT("its packet neither ended nor grew by 128 KiB within Timeout.ASSEMBLY"),
  /** {@link Limit#ASSEMBLY_BYTES} ran out, and it had stalled or its client was over its share. */
  ASSEMBLY_EVICTED(
      "Limit.ASSEMBLY_BYTES ran out, and its packet had stalled or its client was over its share"),
  /** {@link Limit#HEADER_BYTES} ran out, and its client held the most. */
  HEADERS_EVICTED("Limit.HEADER_BYTES ran out, and its client held the most"),
  /** {@link Timeout#OUTPUT_STALL} passed. */
  OUTPUT_STALLED("it accepted less than 128 KiB of its output within Timeout.OUTPUT_STALL"),
  /** More output waited for it than one connection may hold. */
  OUTPUT_OVERFLOW(
      "its output passed Limit.CONNECTION_OUTBOUND_BYTES or CONNECTION_OUTBOUND_MESSAGES"),
  /** {@link Limit#OUTBOUND_BYTES} ran out, and it had stalled or its client was over its share. */
  OUTPUT_EVICTED(
      "Limit.OUTBOUND_BYTES ran out, and its output had stalled or its client was over its share"),
  /** A change needed fragments, and the client had not advertised {@code uldaTransfer}. */
  CHANGE_TOO_LARGE("a change needs fragments, and it did not send auth {uldaTransfer: 1}"),
  /** Storage failed while writing a record that it was writing or watching. */
  UNKNOWN_OUTCOME("storage failed while writing a record that it writes or watches"),
  /** It may have missed a commit, because the change feed was unreachable or too far behind. */
  MISSED_CHANGE(
      "it may have missed a commit: the database was unreachable, or its feed passed"
          + " Timeout.FEED_WAIT or Limit.FEED_BYTES"),
  /** The server failed while serving it. */
  INTERNAL_ERROR("the server failed while serving it");

  private final String explanation;

  CloseReason(String explanation) {
    this.explanation = explanation;
  }

  /** Returns the cause in words, with the setting that applies. */
  public String explanation() {
    return explanation;
  }
}
