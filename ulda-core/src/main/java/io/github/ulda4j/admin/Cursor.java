package io.github.ulda4j.admin;

import java.nio.ByteBuffer;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A place in a listing of records. Callers get it as opaque text that is safe in a URL.
 *
 * @param listing tells the listings apart, so that one refuses the other's cursor
 * @param key what the listing is sorted by before the ID: a rank, or a time in milliseconds
 */
record Cursor(byte listing, long key, long id) {
  static final byte BY_OWNER = 1;
  static final byte BY_LAST_WRITE = 2;

  private static final int BYTES = 1 + 8 + 8;

  /** Null stands for the beginning. */
  static Cursor parse(byte listing, @Nullable String text) {
    if (text == null) {
      return new Cursor(listing, 0, 0);
    }
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
      if (bytes.remaining() == BYTES && bytes.get() == listing) {
        return new Cursor(listing, bytes.getLong(), bytes.getLong());
      }
    } catch (IllegalArgumentException notBase64) {
      // The message below says more, and does not quote the text.
    }
    throw new IllegalArgumentException("the cursor is not from a page of this listing");
  }

  String text() {
    byte[] bytes = ByteBuffer.allocate(BYTES).put(listing).putLong(key).putLong(id).array();
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
