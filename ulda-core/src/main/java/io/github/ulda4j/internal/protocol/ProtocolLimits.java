package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Limit;

/** The protocol's fixed limits. No setting raises them. */
public final class ProtocolLimits {
  public static final int MAX_ENTRIES = 64;
  public static final int MAX_WITNESS = (int) Limit.WITNESS_BYTES.maximum();
  public static final int MAX_HEADER = 65_536;
  public static final int MAX_ATTACHMENTS = 128;
  public static final int MAX_ATTACHMENT = (int) Limit.FRAME_BYTES.maximum();
  public static final int MAX_BINARY = 8 << 20;
  public static final int MAX_FRAGMENT = 1 << 20;

  private ProtocolLimits() {}
}
