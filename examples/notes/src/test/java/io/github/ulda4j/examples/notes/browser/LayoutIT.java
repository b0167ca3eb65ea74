package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.EDITOR;
import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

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
  private static final String SCROLLED = EDITOR + "return editor.scrollDOM.scrollTop > 0";

  @Test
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

    first.awaitSaved().resize(1200, 680).screenshot("light", "light");
    first.screenshot("dark", "dark");
    first.resize(360, 780).screenshot("narrow", "light");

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

  private void assertNothingIsCovered(String name) throws Exception {
    first.resize(1200, 680).screenshot(name, "light");
    assertThat(first.run(COVERED_CONTROLS)).isEqualTo(List.of());
    first.resize(360, 640).screenshot(name + "-narrow", "light");
    assertThat(first.run(COVERED_CONTROLS)).isEqualTo(List.of());
  }
}
