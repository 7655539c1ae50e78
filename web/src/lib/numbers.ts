import { language } from "../text/language";

export const formatCount = (count: number) => count.toLocaleString(language.get());
