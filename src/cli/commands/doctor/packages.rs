//! What each family of Linux calls its packages, and how it installs them.

use fermisim_toolchain::compiler::{Part, Survey};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    Apt,
    Dnf,
    Pacman,
    Zypper,
    Apk,
}
use Manager::{Apk, Apt, Dnf, Pacman, Zypper};

impl Manager {
    /// That of the system that the text of an `os-release` file describes, or of the one it is like.
    pub fn of(os_release: &str) -> Option<Self> {
        let value = |key| os_release.lines().find_map(|line: &str| line.strip_prefix(key));
        let lists = [value("ID="), value("ID_LIKE=")].into_iter().flatten();
        lists.flat_map(|list| list.split(['"', '\'', ' '])).find_map(|name| match name {
            "debian" | "ubuntu" => Some(Apt),
            "fedora" | "rhel" | "centos" => Some(Dnf),
            "arch" => Some(Pacman),
            "suse" | "opensuse" | "sles" => Some(Zypper),
            "alpine" => Some(Apk),
            _ => None,
        })
    }

    pub fn install(self) -> &'static str {
        match self {
            Apt => "apt install",
            Dnf => "dnf install",
            Pacman => "pacman -S --needed",
            Zypper => "zypper install",
            Apk => "apk add",
        }
    }

    /// `None` if we know of none. Debian has a package for each version of some.
    pub fn package(self, part: Part, survey: &Survey) -> Option<String> {
        let name = match (part, self) {
            (Part::Clang, _) => "clang",
            (Part::CppLibrary, Apt) if let Some(n) = survey.gcc_of_clang() => {
                &format!("libstdc++-{n}-dev")
            }
            (Part::OpenMp, Apt) if let Some(n) = survey.number_of_clang() => {
                &format!("libomp-{n}-dev")
            }
            (Part::CppLibrary | Part::Gcc, Apt | Apk) => "g++",
            (Part::CppLibrary | Part::Gcc, Dnf | Zypper) => "gcc-c++",
            (Part::CppLibrary | Part::Gcc, Pacman) => "gcc",
            (Part::Linker | Part::Archiver, _) => "binutils",
            (Part::OpenMp, Apt) => "libomp-dev",
            (Part::OpenMp, Dnf | Zypper) => "libomp-devel",
            (Part::OpenMp, Pacman) => "openmp",
            (Part::OpenMp, Apk) => "openmp-dev",
            (Part::Thrust, Apt) => "libthrust-dev",
            (Part::Cub, Apt) => "libcub-dev",
            (Part::Thrust | Part::Cub, _) => return None,
            (Part::Make, _) => "make",
            (Part::CMake, _) => "cmake",
            (Part::Glslang, Apt) => "glslang-tools",
            (Part::Glslang, _) => "glslang",
            (Part::SpirvTools, _) => "spirv-tools",
        };
        Some(name.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_is_known_by_its_name_or_by_the_one_it_is_like() {
        for (text, manager) in [
            ("VERSION_ID=\"12\"\nID=debian\n", Some(Apt)),
            ("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", Some(Apt)),
            ("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n", Some(Dnf)),
            ("ID=manjaro\nID_LIKE=arch\n", Some(Pacman)),
            ("ID=\"opensuse-leap\"\nID_LIKE=\"suse opensuse\"\n", Some(Zypper)),
            ("ID=alpine\n", Some(Apk)),
            ("ID=nixos\n", None),
        ] {
            assert_eq!(Manager::of(text), manager, "{text}");
        }
    }
}
