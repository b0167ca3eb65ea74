package io.github.ulda4j.admin;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One page of a listing. Pages are separate reads, so a record that changes meanwhile may be left
 * out or listed again.
 *
 * @param <T> what is listed
 */
public final class Page<T> {
  private final List<T> items;
  private final int size;
  private final Function<@Nullable T, List<T>> fetchAfter;
  private final Function<T, String> cursorOf;

  Page(
      int size,
      Function<@Nullable T, List<T>> fetchAfter,
      Function<T, String> cursorOf,
      @Nullable T last) {
    if (size < 1) {
      throw new IllegalArgumentException("a page's size must be positive, but is " + size);
    }
    this.size = size;
    this.fetchAfter = fetchAfter;
    this.cursorOf = cursorOf;
    this.items = List.copyOf(fetchAfter.apply(last));
  }

  /** Returns what is on this page. */
  public List<T> items() {
    return items;
  }

  /**
   * Returns what makes the same listing go on after this page, on any server and at any later time.
   * It is empty if this page is not full, and so is the last. It reveals the page's last item.
   */
  public Optional<String> cursor() {
    return items.size() < size
        ? Optional.empty()
        : Optional.of(cursorOf.apply(items.get(size - 1)));
  }

  /** Reads the next page, unless this is the last. */
  public Optional<Page<T>> next() {
    return items.size() < size
        ? Optional.empty()
        : Optional.of(new Page<>(size, fetchAfter, cursorOf, items.get(size - 1)))
            .filter(page -> !page.items.isEmpty());
  }

  /** Returns the items of this page and of all later ones, which are read as they are needed. */
  public Stream<T> andFollowing() {
    return Stream.iterate(Optional.of(this), Optional::isPresent, page -> page.orElseThrow().next())
        .flatMap(page -> page.orElseThrow().items.stream());
  }
}
