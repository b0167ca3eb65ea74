package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.EDITOR;
import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Where things are on the page, and where the focus goes. */
class LayoutIT extends BrowserFixture {
  private static final String COVERED_CONTROLS =
      """
      const isCovered = (control) => {
        const { left, right, top, bottom } = control.getBoundingClientRect();
        return [top + 2, bottom - 2].some((y) => document.elementFromPoint((left + right) / 2, y) !== control);
      };
      return [...document.querySelectorAll('#share, #new, #notice button, #text, footer button')]
        .filter(isCovered).map((control) => control.outerHTML);
      """;
  private static final String CUT_NAMES =
      """
      return [...document.querySelectorAll('#files span, #transfers span')]
        .filter((span) => span.scrollWidth > span.clientWidth || span.getBoundingClientRect().right > innerWidth)
        .map((span) => span.textContent);
      """;
  private static final String SCROLLED = EDITOR + "return editor.scrollDOM.scrollTop > 0";

  @Test
  @ChromiumOnly
  void thePageFitsWideAndNarrowWindows() throws Exception {
    first.addNote("Sourdough\n500 g flour, 360 g water, 10 g salt");
    first.addNote("Flat handover\nMeter readings and spare keys");
    first.addNote(
        """
        Coast walk in May

        Three days, 61 km, from the harbour to the lighthouse.

        Friday: early train, then the cliff path. Last water at 14 km.
        Saturday: cross the estuary before 11:20, while the tide is out.
        Sunday: short day. The ferry back leaves at 16:45.

        The hut is booked for both nights. Key box code: 4827.

        Still to pack: stove, tide table, blister plasters.""");
    first.attach(file("route-map.pdf", 2_480_000)).await("#files .name", "route-map.pdf");

    first.awaitSaved().resize(1200, 680).colorScheme("light").screenshot("light");
    first.colorScheme("dark").screenshot("dark");
    first.resize(360, 780).colorScheme("light").screenshot("narrow");

    assertThat((Long) first.run("return document.documentElement.scrollWidth"))
        .isLessThanOrEqualTo(360);
  }

  @Test
  void eightyUploadsAndANoticeCoverNoControl() throws Exception {
    Path[] photos = new Path[80];
    for (int i = 0; i < photos.length; i++) {
      photos[i] = file("photo-" + i + ".jpg", 10);
    }
    first.addNote("Photos").click("#share").awaitWords("#notice p", "Link copied");

    try (Fault held = storage.before(Call.CREATE).hold()) {
      first.attach(photos);
      held.awaitHits(1);
      assertNothingIsCovered("uploading");
    }

    assertThat(first.awaitSaved().texts("#files .name")).hasSize(80);
    assertNothingIsCovered("uploaded");
  }

  @Test
  void aDoubleClickMakesOneNote() {
    first.doubleClick("#new").insert("One").awaitSaved();

    assertThat(first.texts("#notes strong")).containsExactly("One");
  }

  @Test
  void aNoteOpensAtItsTop() {
    first.addNote("Old" + "\nline".repeat(99)).addNote("New" + "\nline".repeat(99));
    eventually(() -> assertThat(first.run(SCROLLED)).isEqualTo(true));

    first.choose("Old").awaitText("Old" + "\nline".repeat(99));

    assertThat(first.run(SCROLLED)).isEqualTo(false);
  }

  @Test
  void afterADeletionTheFocusGoesToWhatIsNext() throws Exception {
    first.addNote("One").addNote("Two").attach(file("list.txt", 1));

    first.await("#files .name", "list.txt").click(".detach").click("#confirm .danger");
    first.await(":focus", "Attach a file");
    first.deleteNote().await(":focus", "One");
    first.deleteNote().await(":focus", "New note");
  }

  @Test
  void theListOfNotesTakesOneTabAndTheArrowKeysMoveInIt() {
    first.addNote("One").addNote("Two").addNote("Three").addNote("Four").choose("Three");
    first.run("document.querySelector('#new').focus()");

    first.keys(Keys.TAB).await(":focus", "Three").keys(Keys.TAB).await("#text:focus-within", "");
    first.keys(Keys.chord(Keys.SHIFT, Keys.TAB)).await(":focus", "Three");
    first.keys(Keys.DOWN).await(":focus", "Two").keys(Keys.RIGHT).await(":focus", "One");
    first.keys(Keys.HOME).await(":focus", "Four").keys(Keys.TAB).keys("!").awaitText("!Three");
  }

  @Test
  void theListOfFilesTakesOneTabToo() throws Exception {
    first.addNote("Papers").attach(file("a.txt", 1), file("b.txt", 2));
    first.await("#files .name", "a.txt", "b.txt");

    first.press("" + Keys.TAB).await(":focus .name", "a.txt");
    first.keys(Keys.END).await(":focus", "×").keys(Keys.LEFT).await(":focus .name", "b.txt");
    first.keys(Keys.HOME).keys(Keys.TAB).await(":focus", "Attach a file");
  }

  @Test
  void aPhoneShowsAllOfALongFileName() throws Exception {
    String name = "Scan_of_the_signed_rental_agreement_for_the_flat_page_%d.pdf";
    first.addNote("Flat").resize(360, 640).attach(file(name.formatted(1), 10));
    first.await("#files .name", name.formatted(1));

    try (Fault held = storage.before(Call.CREATE).hold()) {
      first.attach(file(name.formatted(2), 10));
      held.awaitHits(1);
      first.awaitWords("#transfers span", name.formatted(2)).screenshot("long-names-narrow");

      assertThat(first.run(CUT_NAMES)).isEqualTo(List.of());
    }
  }

  private void assertNothingIsCovered(String name) throws Exception {
    first.resize(1200, 680).screenshot(name);
    assertThat(first.run(COVERED_CONTROLS)).isEqualTo(List.of());
    first.resize(360, 640).screenshot(name + "-narrow");
    assertThat(first.run(COVERED_CONTROLS)).isEqualTo(List.of());
  }
}
