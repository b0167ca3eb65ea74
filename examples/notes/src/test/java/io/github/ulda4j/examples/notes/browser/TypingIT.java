package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.EDITOR;
import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

/** Two people in one note. */
class TypingIT extends BrowserFixture {
  private static final String UNDO = Keys.chord(Keys.CONTROL, "z");

  @Test
  void theCaretStaysWithItsWordsWhileTheOtherWindowTypes() {
    Page second = anotherWindow();

    first.addNote("Groceries\nlentils");
    second.awaitText("Groceries\nlentils").await("#notes strong", "Groceries").type(", rice");
    first.awaitText("Groceries\nlentils, rice").typeAtStart("More ");
    second.awaitText("More Groceries\nlentils, rice").press("!");

    bothShow("More Groceries\nlentils, rice!", second);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void twoWindowsTypingAtOneCaretKeepEachSentenceWhole(int seed) {
    Random random = new Random(seed);
    first.addNote("Story:");
    Page second = anotherWindowBehindTheRelay().type("");
    Page[] pages = {first, second};
    String[] left = {" the cat sat", " the dog ran"};

    while (!(left[0] + left[1]).isEmpty()) {
      int who = random.nextInt(2);
      if (!left[who].isEmpty()) {
        relay.setRoundTrip(random.nextInt(200));
        pages[who].press(left[who].substring(0, 1));
        left[who] = left[who].substring(1);
        // This is the typist's rhythm. The outcome must not depend on it.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(random.nextInt(120)));
      }
    }

    second.awaitSaved();
    first.awaitSaved();
    eventually(() -> assertThat(first.text()).isEqualTo(second.text()));
    assertThat(first.text())
        .isIn("Story: the cat sat the dog ran", "Story: the dog ran the cat sat");
  }

  @Test
  void eachWindowKeepsTheLineThatItOpened() {
    first.addNote("List");
    Page second = anotherWindow().type("");

    first.press("\n");
    second.awaitText("List\n").press("\n");
    first.awaitText("List\n\n").press("apples");
    second.awaitText("List\n\napples").press("bread");

    bothShow("List\nbread\napples", second);
  }

  @Test
  @ChromiumOnly
  void aCompositionGoesOnWhileTheOtherWindowTypesOnItsLine() {
    first.addNote("hello ");
    Page second = anotherWindow();

    first.compose("w").compose("wo");
    second.awaitText("hello wo").typeAtStart(Keys.RIGHT.toString().repeat(5)).insert(",");
    awaitDelivery(second).compose("wor");
    second.awaitText("hello, wor").press(Keys.RIGHT + "big ");
    awaitDelivery(second).compose("worl").insert("world");

    bothShow("hello, big world", second);
  }

  @Test
  void undoTakesBackOnlyThisWindowsChange() {
    first.addNote("one\ntwo\nthree");
    Page second = anotherWindow();

    second.typeAtStart(Keys.chord(Keys.SHIFT, Keys.DOWN) + Keys.DELETE);
    first.awaitText("two\nthree").type("!");
    second.awaitText("two\nthree!").press(UNDO);

    bothShow("one\ntwo\nthree!", second);
  }

  @Test
  void aSlowWindowSavesWhileTheOtherNeverStopsTyping() {
    first.addNote("Log ");
    Page slow = anotherWindowBehindTheRelay();
    relay.setRoundTrip(200);
    first.run(
        EDITOR
            + "setInterval(() => editor.dispatch("
            + "{ changes: { from: editor.state.doc.length, insert: 'x' } }), 30)");
    eventually(() -> assertThat(slow.text()).startsWith("Log xx"));

    slow.typeAtStart("Slow ").awaitSaved();

    eventually(() -> assertThat(first.text()).startsWith("Slow Log xx"));
  }

  /** Waits until the first window holds the record that the writer saved, and returns it. */
  private Page awaitDelivery(Page writer) {
    return first.await(".open .facts", writer.awaitSaved().texts(".open .facts").get(0));
  }
}
