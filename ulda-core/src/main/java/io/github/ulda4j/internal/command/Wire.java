package io.github.ulda4j.internal.command;

/** The protocol's fixed limits. No setting raises them. */
public final class Wire {
  public static final int MAX_ENTRIES = 64;
  public static final int MAX_WITNESS = 167;
  public static final int MAX_HEADER = 65_536;
  public static final int MAX_ATTACHMENTS = 128;
  public static final int MAX_ATTACHMENT = 1_100_000;
  public static final int MAX_BINARY = 8 << 20;
  public static final int MAX_FRAGMENT = 1 << 20;

  private Wire() {}
}
