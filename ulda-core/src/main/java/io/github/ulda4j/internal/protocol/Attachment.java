package io.github.ulda4j.internal.protocol;

/** Stands in a decoded body for the packet's binary attachment with this index. */
public record Attachment(int index) {}
