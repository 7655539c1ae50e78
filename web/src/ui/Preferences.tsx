import { Moon, Sun } from "lucide-react";
import { createSetting, useStore } from "../lib/store";
import { language, t } from "../text/language";
import { IconButton } from "./controls";

export const theme = createSetting(
  "theme",
  matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);

export function Preferences() {
  const isDark = useStore(theme) === "dark";
  const other = language.get() === "de" ? "en" : "de";
  return (
    <>
      <IconButton label={other === "de" ? "DE: Deutsch" : "EN: English"} onClick={() => language.set(other)}>
        {other.toUpperCase()}
      </IconButton>
      <IconButton
        icon={isDark ? Sun : Moon}
        label={isDark ? t("Light theme") : t("Dark theme")}
        onClick={() => theme.set(isDark ? "light" : "dark")}
      />
    </>
  );
}
